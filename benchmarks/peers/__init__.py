"""For each area, cases() yields a label, psicore's call, and by package what builds the peer's."""
