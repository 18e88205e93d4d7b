"""psicore inside other libraries. Import what you need: gpy, jax, numba, scipy or torch."""
