// Written by tools/special_coefficients.py. Coefficients start at the constant term.
// clang-format off
#pragma once

namespace psicore {

constexpr double kPi = 0x1.921fb54442d18p+1;
constexpr double kEulerGamma = 0x1.2788cfc6fb619p-1;
constexpr double kLogPi = 0x1.250d048e7a1bdp+0;
constexpr double kRoot2 = 0x1.6a09e667f3bcdp+0;
constexpr double kRoot2Pi = 0x1.40d931ff62706p+1;

// π, ln 2, ½ ln 2π and the positive root of digamma
constexpr double kWideConstants[][2] = {
    {0x1.921fb54442d18p+1, 0x1.1a62633145c07p-53},
    {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56},
    {0x1.d67f1c864beb5p-1, -0x1.65b5a1b7ff5dfp-55},
    {0x1.762d86356be3fp+0, 0x1.b86a722197829p-54},
};

// (2 atanh s - 2s) / s³ in s²
constexpr double kAtanhSeries[][2] = {
    {0x1.5555555555555p-1, 0x1.5555555555555p-55},
    {0x1.999999999999ap-2, -0x1.999999999999ap-56},
    {0x1.2492492492492p-2, 0x1.2492492492492p-56},
    {0x1.c71c71c71c71cp-3, 0x1.c71c71c71c71cp-57},
    {0x1.745d1745d1746p-3, -0x1.745d1745d1746p-58},
    {0x1.3b13b13b13b14p-3, -0x1.3b13b13b13b14p-57},
    {0x1.1111111111111p-3, 0x1.1111111111111p-59},
    {0x1.e1e1e1e1e1e1ep-4, 0x1.e1e1e1e1e1e1ep-60},
    {0x1.af286bca1af28p-4, 0x1.af286bca1af28p-58},
    {0x1.8618618618618p-4, 0x1.8618618618618p-58},
    {0x1.642c8590b2164p-4, 0x1.642c8590b2164p-59},
    {0x1.47ae147ae147bp-4, -0x1.eb851eb851eb8p-60},
    {0x1.2f684bda12f68p-4, 0x1.2f684bda12f68p-58},
    {0x1.1a7b9611a7b96p-4, 0x1.1a7b9611a7b96p-60},
    {0x1.0842108421084p-4, 0x1.0842108421084p-59},
    {0x1.f07c1f07c1f08p-5, -0x1.f07c1f07c1f08p-60},
    {0x1.d41d41d41d41dp-5, 0x1.0750750750750p-59},
    {0x1.bacf914c1bad0p-5, -0x1.bacf914c1bad0p-59},
    {0x1.a41a41a41a41ap-5, 0x1.0690690690690p-59},
    {0x1.8f9c18f9c18fap-5, -0x1.f3831f3831f38p-60},
};

// B(2k) / (2k (2k - 1))
constexpr double kStirlingSeries[][2] = {
    {0x1.5555555555555p-4, 0x1.5555555555555p-58},
    {-0x1.6c16c16c16c17p-9, 0x1.f49f49f49f49fp-64},
    {0x1.a01a01a01a01ap-11, 0x1.a01a01a01a01ap-71},
    {-0x1.3813813813814p-11, 0x1.fb1fb1fb1fb20p-65},
    {0x1.b951e2b18ff23p-11, 0x1.5c3a9ce01b952p-65},
    {-0x1.f6ab0d9993c7dp-10, 0x1.f82553c999b0ep-64},
    {0x1.a41a41a41a41ap-8, 0x1.0690690690690p-62},
    {-0x1.e4286cb0f5398p-6, 0x1.1efcdab896745p-61},
    {0x1.6fe96381e0680p-3, -0x1.79e2405a71f88p-61},
    {-0x1.6476701181f3ap+0, 0x1.24246319da678p-56},
    {0x1.ace44322ce006p+3, -0x1.62c2b1bbcdd32p-51},
    {-0x1.39b2525cccc1bp+7, 0x1.52604768a30fcp-47},
};

// B(2k) / 2k
constexpr double kDigammaSeries[][2] = {
    {0x1.5555555555555p-4, 0x1.5555555555555p-58},
    {-0x1.1111111111111p-7, -0x1.1111111111111p-63},
    {0x1.0410410410410p-8, 0x1.0410410410410p-62},
    {-0x1.1111111111111p-8, -0x1.1111111111111p-64},
    {0x1.f07c1f07c1f08p-8, -0x1.f07c1f07c1f08p-63},
    {-0x1.5995995995996p-6, 0x1.9a99a99a99a9ap-60},
    {0x1.5555555555555p-4, 0x1.5555555555555p-58},
    {-0x1.c5e5e5e5e5e5ep-2, -0x1.7979797979798p-56},
    {0x1.86e7f9b9fe6e8p+1, -0x1.9180646019180p-57},
    {-0x1.a74ca514ca515p+4, 0x1.ad759ad759ad7p-51},
    {0x1.1975cc0ed7304p+8, -0x1.28cfc4a33f129p-46},
    {-0x1.c2f0566566566p+11, -0x1.5995995995996p-43},
};

// B(2k) / (2k)!
constexpr double kEulerMaclaurin[] = {
    0x1.5555555555555p-4, -0x1.6c16c16c16c17p-10, 0x1.1566abc011567p-15,
    -0x1.bbd779334ef0bp-21, 0x1.66a8f2bf70ebep-26, -0x1.22805d644267fp-31,
    0x1.d6db2c4e09162p-37, -0x1.7da4e1f79955cp-42, 0x1.355871d652e9ep-47,
    -0x1.f57d968caacf1p-53, 0x1.967e1f09c376fp-58, -0x1.497d9033a2b5cp-63,
};

// (sin πr - πr) / r³ in r² on [0, 0.25], to 1e-17
constexpr double kSinPi[] = {
    -0x1.4abbce625be53p+2, 0x1.466bc6775aad6p+1, -0x1.32d2cce62adb9p-1,
    0x1.50783486f190cp-4, -0x1.e3074ee5f4a61p-8, 0x1.e8f3b0121aafdp-12,
    -0x1.6f866b70b27bdp-16, 0x1.9ec5cdbeecd34p-21,
};

// ln Γ(1 + a) - z (ln z - 1) - ½ ln 2π with z = a + ½ on [0, inf], to 8e-18
constexpr double kBurnsideTop[] = {
    -0x1.28682473d0de9p-4, -0x1.db8cfcc1964d2p-2, -0x1.3ca0c1eec77f8p+0,
    -0x1.ce8a9fe79483bp+0, -0x1.9be976fcfbb8fp+0, -0x1.d0b00a4c4e4c8p-1,
    -0x1.4913f01532abep-2, -0x1.10201ec675889p-4, -0x1.9cfb6ef75cf9ep-8,
};
constexpr double kBurnsideBottom[] = {
    0x1.0000000000000p+0, 0x1.00a068804b5d6p+3, 0x1.b7c65651429cep+4,
    0x1.a8054674c9805p+5, 0x1.fdc04615e8fefp+5, 0x1.8f4a22b88bce2p+5,
    0x1.9ba2ad1d23d66p+4, 0x1.109a3c8c370e4p+3, 0x1.ab8bf75d4c303p+0,
    0x1.35bc93398593cp-3,
};

// ln Γ(1 + a) / (a (a - 1)) - 3/8 on [0, 3], to 1e-18
constexpr double kLogFactorialTop[] = {
    0x1.9e233f1bed864p-3, 0x1.d44b66693958ep-2, 0x1.1ed58fdfcfb07p-2,
    -0x1.03f41e26b5f6ep-4, -0x1.0a59deeb8a379p-3, -0x1.97a0534ea88d3p-5,
    -0x1.f0b256712c4aep-8, -0x1.cb9e40d52f4f7p-12, -0x1.c0ebb5c3d4b11p-18,
};
constexpr double kLogFactorialBottom[] = {
    0x1.0000000000000p+0, 0x1.bcb7dd9af249fp+1, 0x1.35242f3ef60fap+2,
    0x1.b8be94b7b11e5p+1, 0x1.57a4db162e3bdp+0, 0x1.221c253901786p-2,
    0x1.edd3d2d29722ap-6, 0x1.68490b4ae6b3fp-10, 0x1.2ff13b7e33d02p-16,
};

// x (ψ(x) - ln((1 + x) / (1 + root))) / (x - root) - 3/4 on [0, inf], to 3e-17
constexpr double kDigammaTop[] = {
    -0x1.0da73f7a94f95p-4, -0x1.fc972eaf8a337p-5, 0x1.07332823c3552p-2,
    0x1.48d4afafe327ap-1, 0x1.5361eaa41c6b1p-1, 0x1.896d64fdfae0ep-2,
    0x1.0ecadbd841d8cp-3, 0x1.a53f2a3b18dcep-6, 0x1.24b27718a2c82p-9,
};
constexpr double kDigammaBottom[] = {
    0x1.0000000000000p+0, 0x1.2c2ab907ed98cp+2, 0x1.30fe651815ad7p+3,
    0x1.6058759549eedp+3, 0x1.fce6783fd9406p+2, 0x1.d97fa3b9d71e2p+1,
    0x1.17554c3305510p+0, 0x1.81f9fd2866b1cp-3, 0x1.e52954664642bp-7,
};

// 1 / ψ'(1 + x) - x - ½ on [0, inf], to 1e-18
constexpr double kTrigammaTop[] = {
    0x1.ba11c4cd0aabep-4, 0x1.1bd131b3588a2p-2, 0x1.4e6f7d91f42b2p-2,
    0x1.d4189d40072bcp-3, 0x1.a7e38a5b90c86p-4, 0x1.fc40958979a98p-6,
    0x1.8abb88163e890p-8, 0x1.6cb6c56f6b1dap-11, 0x1.3545e92647d1ap-15,
};
constexpr double kTrigammaBottom[] = {
    0x1.0000000000000p+0, 0x1.ccf32d96eeaf4p+1, 0x1.7552729be3e55p+2,
    0x1.64505d930c46dp+2, 0x1.b9f10eea98207p+1, 0x1.72345ef88bf30p+0,
    0x1.a46a190cd2d8dp-2, 0x1.39a0ece25a044p-4, 0x1.18c8b78a76497p-7,
    0x1.cfe8ddb96bb38p-12,
};

// (1 / erfcx(t) - 1) / t - 3/2 on [0, inf], to 3e-17
constexpr double kErfcxTop[] = {
    -0x1.7c8a2bef5924bp-2, -0x1.3e464f1dc396fp-1, -0x1.e654706adba1bp-2,
    -0x1.8a8652c81ea8fp-3, -0x1.a3150c233c3b3p-6, 0x1.0f6340f698b1ep-6,
    0x1.7f8c677b8537cp-7, 0x1.f661a8bafedc9p-9, 0x1.90b3430c0446ap-11,
    0x1.7f61dc6da4873p-14, 0x1.5fae6a124c1eap-18,
};
constexpr double kErfcxBottom[] = {
    0x1.0000000000000p+0, 0x1.3439f04f2e998p+1, 0x1.6edb26504de94p+1,
    0x1.17871a5738711p+1, 0x1.2b78a67c270aep+0, 0x1.d585382178fb6p-2,
    0x1.10851086dbc7bp-3, 0x1.cf6723dca185ep-6, 0x1.156b133fe947ap-8,
    0x1.a9cff19cfd799p-12, 0x1.42b2b36dfe5bcp-16,
};

// s - z in s - √(2 ln 2), where Φ(-z) = exp(-s²/2), on [0, 38], to 1e-05
constexpr double kNormalQuantileTop[] = {
    0x1.2d6a05f075cd9p+0, 0x1.861ecc47644f2p-1, 0x1.5ea50879eddd0p-4,
    0x1.3ae590441a989p-10,
};
constexpr double kNormalQuantileBottom[] = {
    0x1.0000000000000p+0, 0x1.0d0922e3b360cp+0, 0x1.2b92e83b3d6d8p-2,
    0x1.3c4ae2c95fc0dp-6, 0x1.61a01a94d4520p-13,
};

constexpr int kUniformTerms = 27;

// The n-th coefficient of η / μ is σ^(n mod 2) times a polynomial in r of degree n / 2
constexpr double kUniformSeries[] = {
    0x1.0000000000000p+0, -0x1.5555555555555p-2, 0x1.5555555555555p-4,
    -0x1.5555555555555p-4, -0x1.e573ac901e574p-7, -0x1.e573ac901e574p-8,
    0x1.2f684bda12f68p-10, -0x1.2f684bda12f68p-9, 0x1.2f684bda12f68p-10,
    0x1.71de3a556c734p-12, -0x1.71de3a556c734p-13, -0x1.71de3a556c734p-13,
    -0x1.76e06fec7273bp-13, 0x1.192853f155d6dp-11, 0x1.43a2730abee4dp-16,
    0x1.76e06fec7273bp-13, 0x1.48c5892f7cd83p-15, -0x1.ed284dc73b445p-15,
    0x1.2c00000000000p-341, 0x1.48c5892f7cd83p-16, -0x1.255370652afc1p-19,
    0x1.255370652afc1p-17, -0x1.b422d7fc3203ap-18, 0x1.1d9ecf2e0e0f0p-19,
    -0x1.255370652afc1p-19, -0x1.f1b22f594c6b5p-20, 0x1.370f5d97cfc31p-18,
    -0x1.342e901bf6d61p-22, 0x1.579ae74b51005p-22, 0x1.f1b22f594c6b5p-21,
    0x1.bd6d21e4b4109p-21, -0x1.1664352ef08a5p-18, 0x1.15088fec19d2ap-18,
    0x1.5ba542d6b7af8p-25, -0x1.5ba542d6b7af8p-26, -0x1.bd6d21e4b4109p-21,
    -0x1.7b5f9a2d0465cp-23, 0x1.4bf3a6e763d91p-21, -0x1.7440a21e3f341p-22,
    -0x1.c7be03b14c6dfp-29, -0x1.c7be03b14c6dfp-29, -0x1.7b5f9a2d0465cp-24,
    0x1.ccf5ceb7f0d9fp-28, -0x1.59b85b09f4a37p-25, 0x1.1e491f8ba16c1p-24,
    -0x1.15369746f7df7p-25, 0x1.1ce512d8f7e8ap-29, -0x1.afedb4429f17dp-28,
    0x1.ccf5ceb7f0d9fp-28, 0x1.6097d55c37c1cp-27, -0x1.8caad007beb9fp-25,
    0x1.771c4d14806adp-25, -0x1.77a6c7d53031fp-30, -0x1.3324000000000p-345,
    -0x1.58e82f33e4f1ap-30, -0x1.6097d55c37c1cp-28, -0x1.2d2197c7a2faap-28,
    0x1.077d64ceae9b5p-25, -0x1.074e1da5c9b09p-24, 0x1.06032b8787454p-25,
    0x1.0887b8591a6ccp-33, -0x1.2dac5315bda2bp-35, 0x1.7a39472756083p-35,
    0x1.2d2197c7a2faap-28, 0x1.f6e66d24d5c8ap-31, -0x1.59be6b0952f9fp-28,
    0x1.f33d653773de7p-28, -0x1.2802dc941c0a9p-29, -0x1.0034f3058db89p-37,
    0x1.54697d2e2e387p-37, 0x1.d483f6b0f514bp-36, 0x1.f6e66d24d5c8ap-32,
    -0x1.c0d9b6edf2b0bp-36, 0x1.c0d9b6edf2b0bp-33, -0x1.25ea46967aa88p-31,
    0x1.2357e0bfc83acp-31, -0x1.82b5d0741d773p-33, 0x1.b4d365595061dp-38,
    -0x1.b4d365595061dp-39, 0x1.ac4688385f425p-36, -0x1.c0d9b6edf2b0bp-36,
    -0x1.0070a87340428p-34, 0x1.a0b711bb486c0p-32, -0x1.8a0fbc00c0f47p-31,
    0x1.92631862684c7p-32, -0x1.bb913581ddabbp-38, 0x1.615c94ed3c0a7p-41,
    0x1.615c94ed3c0a7p-41, 0x1.a812ccd4dcdabp-38, 0x1.0070a87340428p-35,
    0x1.ac9475c463659p-36, -0x1.e227047cefd25p-33, 0x1.698ba9427351bp-31,
    -0x1.916191c499e71p-31, 0x1.df82436e36b25p-33, 0x1.0e1086f4ad4bep-41,
    -0x1.ad349a5839b19p-45, 0x1.58a9cd2b78368p-44, -0x1.19a1b408c06eep-43,
    -0x1.ac9475c463659p-36, -0x1.61ca701fd754ap-38, 0x1.4badc91dd9df5p-35,
    -0x1.8c701714b2dcbp-34, 0x1.44955959cca41p-34, -0x1.dd3d4dcdc0705p-37,
    -0x1.54e69ee298dc4p-45, 0x1.bf65000000000p-353, -0x1.a891df33a5b72p-45,
    -0x1.93a70f1f62806p-43, -0x1.61ca701fd754ap-39, 0x1.ef98008f5eec2p-44,
    -0x1.35bf00599b539p-40, 0x1.168bf9f38917dp-38, -0x1.b7d0b3f3ea6f5p-38,
    0x1.2b5e1cd8d046bp-38, -0x1.18a827b17744ap-40, 0x1.85a0acf4eef3bp-46,
    -0x1.ffd5ebde95f5dp-48, 0x1.05ab31fd49764p-47, -0x1.e13669484bac7p-44,
    0x1.ef98008f5eec2p-44, 0x1.7ba0759769d7cp-42, -0x1.935a7cf0e0754p-39,
    0x1.206e895688e84p-37, -0x1.3a08293e78403p-37, 0x1.94b59b88703a8p-39,
    -0x1.242b4db15c037p-45, 0x1.535bc550d4230p-50, -0x1.c48f8cb7ac67fp-50,
    -0x1.371eb7b00b3ccp-48, -0x1.1c2858b21079fp-45, -0x1.7ba0759769d7cp-43,
    -0x1.3989bebb193c0p-43, 0x1.af1d664142b28p-40, -0x1.af158869e2f61p-38,
    0x1.791a421b9b6a8p-37, -0x1.0d21845df69c6p-37, 0x1.acce433def024p-40,
    0x1.35e1cf102793ap-49, -0x1.15404966ddc3fp-53, 0x1.15404966ddc3fp-54,
    -0x1.18908adb76184p-52, 0x1.f775d7ef1b598p-52, 0x1.3989bebb193c0p-43,
    0x1.0104fc4369a3cp-45, -0x1.3135eb900d727p-42, 0x1.005fff2598825p-40,
    -0x1.6942a96e0adb8p-40, 0x1.81c791d448810p-41, -0x1.81f7f0a4f20a7p-44,
    -0x1.6b7c44d64af35p-53, 0x1.5739e775a9764p-55, 0x1.5739e775a9764p-55,
    0x1.31fe517ed417dp-52, 0x1.49fa3ba242dedp-50, 0x1.0104fc4369a3cp-46,
    -0x1.283fe7950ad7bp-51, 0x1.bc5fdb5f90439p-48, -0x1.fd0261e37b9bbp-46,
    0x1.17aaa3985a6ffp-44, -0x1.30752eb5bbcb1p-44, 0x1.301d36f73a59ep-45,
    -0x1.a01b3d692d7c5p-48, 0x1.8c754ec7ce0d7p-54, -0x1.44754cc6bbe3cp-56,
    0x1.0a4897748d9a1p-56, -0x1.897dba60c7b3dp-56, 0x1.22d162ff29f4ep-51,
    -0x1.283fe7950ad7bp-51, -0x1.1ca914d71a27cp-49, 0x1.759deb5a52543p-46,
    -0x1.66b71a309d5f7p-44, 0x1.31811718ad9ebp-43, -0x1.b735e07b145d6p-44,
    0x1.87213d7ee7077p-46, -0x1.8ca2c717b6d5bp-53, 0x1.90cc520fabe83p-58,
    -0x1.103b480000000p-361, 0x1.fff809011cdc5p-58, 0x1.e42d1b44c09f5p-56,
    0x1.8ee42f9fbae25p-53, 0x1.1ca914d71a27cp-50, 0x1.d2e7d5ca48b90p-51,
    -0x1.7b5c5db45b165p-47, 0x1.da2f81ee92015p-45, -0x1.1c7b664814ae4p-43,
    0x1.4bcdbab67a3b2p-43, -0x1.4b86abf764df5p-44, 0x1.7959d7d056c7fp-47,
    0x1.7d79e87e251b5p-57, -0x1.abff7814b82f0p-62, 0x1.0dc799bc2dd80p-63,
    -0x1.251bab36a1430p-63, 0x1.0e945d7f522a6p-60, -0x1.f9996fed4c881p-60,
    -0x1.d2e7d5ca48b90p-51,
};

}  // namespace psicore
