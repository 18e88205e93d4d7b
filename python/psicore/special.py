"""The gamma and beta functions, as NumPy ufuncs for float32 and float64.

Names, argument order and values at poles and limits are SciPy's. Outside its domain a function
gives NaN. docs/special.md has the methods and the errors.
"""

from psicore._core import special_ufuncs as _make

gamma = _make.gamma("Γ(x). It is exact for whole numbers up to 23.")
gammaln = _make.gammaln("ln |Γ(x)|.")
gammasgn = _make.gammasgn("The sign of Γ(x).")
digamma = _make.digamma("ψ(x), the derivative of ln Γ(x).")
trigamma = _make.trigamma("ψ'(x), the second derivative of ln Γ(x).")
digammainv = _make.digammainv("digammainv(y): the positive x with ψ(x) = y.")
polygamma = _make.polygamma("polygamma(n, x): the n-th derivative of ψ at x, for n = 0, 1, 2, ...")
multigammaln = _make.multigammaln(
    "multigammaln(a, d): ln Γ_d(a), for a > (d - 1) / 2 and a whole d from 1 to 2²⁰."
)
multidigamma = _make.multidigamma("multidigamma(a, d): the derivative of multigammaln(a, d) in a.")
beta = _make.beta("beta(a, b): B(a, b) = Γ(a) Γ(b) / Γ(a + b).")
betaln = _make.betaln("betaln(a, b): ln |B(a, b)|.")
log_binom = _make.log_binom(
    "log_binom(n, k): ln |Γ(n + 1) / (Γ(k + 1) Γ(n - k + 1))|, the log of n choose k."
)
log_poch = _make.log_poch("log_poch(x, m): ln |Γ(x + m) / Γ(x)|, even where m is tiny beside x.")
gammainc = _make.gammainc(
    "gammainc(a, x): P(a, x), the probability below x of a gamma variable with shape a."
)
gammaincc = _make.gammaincc("gammaincc(a, x): Q(a, x) = 1 - P(a, x), even where it is tiny.")
log_gammainc = _make.log_gammainc("log_gammainc(a, x): ln P(a, x), even where P underflows.")
log_gammaincc = _make.log_gammaincc("log_gammaincc(a, x): ln Q(a, x), even where Q underflows.")
gammaincinv = _make.gammaincinv("gammaincinv(a, p): the x with P(a, x) = p.")
gammainccinv = _make.gammainccinv("gammainccinv(a, q): the x with Q(a, x) = q.")
betainc = _make.betainc("betainc(a, b, x): I_x(a, b), the probability below x of a beta variable.")
betaincc = _make.betaincc("betaincc(a, b, x): 1 - I_x(a, b), even where it is tiny.")
log_betainc = _make.log_betainc("log_betainc(a, b, x): ln I_x(a, b), even where I underflows.")
log_betaincc = _make.log_betaincc(
    "log_betaincc(a, b, x): ln(1 - I_x(a, b)), even where that underflows."
)
betaincinv = _make.betaincinv("betaincinv(a, b, p): the x with I_x(a, b) = p.")
betainccinv = _make.betainccinv("betainccinv(a, b, q): the x with 1 - I_x(a, b) = q.")

__all__ = [
    "beta",
    "betainc",
    "betaincc",
    "betainccinv",
    "betaincinv",
    "betaln",
    "digamma",
    "digammainv",
    "gamma",
    "gammainc",
    "gammaincc",
    "gammainccinv",
    "gammaincinv",
    "gammaln",
    "gammasgn",
    "log_betainc",
    "log_betaincc",
    "log_binom",
    "log_gammainc",
    "log_gammaincc",
    "log_poch",
    "multidigamma",
    "multigammaln",
    "polygamma",
    "trigamma",
]
