// Written by fit_constants.py.
#pragma once

#include <cstdint>

namespace weft::detail::device_library {

/// Numbers as sums of parts, largest first, and polynomials, lowest term first.
template <class T> struct Constants;

template <> struct Constants<float> {
  /// Any exponent times the first part is exact.
  static constexpr float ln2[] = {0x1.62e4p-1f, 0x1.7f7d1cp-20f};
  /// Likewise.
  static constexpr float log10_2[] = {0x1.344p-2f, 0x1.3509f8p-18f};
  static constexpr float ln10[] = {0x1.26bb1cp+1f, -0x1.12aabap-25f};
  static constexpr float log2_e[] = {0x1.715476p+0f, 0x1.4ae0cp-26f};
  static constexpr float log10_e[] = {0x1.bcb7b2p-2f, -0x1.5b235ep-27f};
  static constexpr float two_thirds[] = {0x1.555556p-1f, -0x1.555556p-26f};
  static constexpr float half_pi[] = {0x1.921fb6p+0f, -0x1.777a5cp-25f, -0x1.ee59dap-50f};

  /// (e^r - 1 - r) / r^2. Error 2^-28.0.
  static constexpr float exp[] = {0x1p-1f, 0x1.555482p-3f, 0x1.5554ep-5f, 0x1.12441p-7f,
                                  0x1.6d56fp-10f};
  /// (sinh x - x) / x^3, in x^2. Error 2^-31.3.
  static constexpr float sinh[] = {0x1.555556p-3f, 0x1.1110ecp-7f, 0x1.a01adp-13f, 0x1.76ac86p-19f};
  /// (log(1 + f) - f + f^2 / 2) / f^3. Error 2^-30.2.
  static constexpr float log[] = {0x1.555546p-2f,  -0x1p-2f,       0x1.99a548p-3f,
                                  -0x1.555f1ap-3f, 0x1.232fa8p-3f, -0x1.fbc0a2p-4f,
                                  0x1.e6f84cp-4f,  -0x1.e055bp-4f, 0x1.16c15p-4f};
  /// 2 (atanh s - s - s^3 / 3) / s^5, in s^2. Error 2^-35.8.
  static constexpr float atanh_tail[] = {0x1.999a04p-2f, 0x1.245122p-2f, 0x1.dfdaf2p-3f};
  /// (sin r - r) / r^3, in r^2. Error 2^-27.9.
  static constexpr float sin[] = {-0x1.555544p-3f, 0x1.1106d8p-7f, -0x1.992526p-13f};
  /// (cos r - 1 + r^2 / 2) / r^4, in r^2. Error 2^-33.2.
  static constexpr float cos[] = {0x1.55554ap-5f, -0x1.6c0c22p-10f, 0x1.99e4dep-16f};
  /// (atan t - t) / t^3, in t^2. Error 2^-28.4.
  static constexpr float atan[] = {-0x1.55553cp-2f, 0x1.99917ep-3f,  -0x1.241cdp-3f,
                                   0x1.c069bp-4f,   -0x1.57adeep-4f, 0x1.d90e88p-5f,
                                   -0x1.fb7a72p-6f, 0x1.6229f6p-7f,  -0x1.d01aa8p-10f};
  /// erf(x) / x - 1, in x^2. Error 2^-29.6.
  static constexpr float erf[] = {0x1.06eba8p-3f, -0x1.81274p-2f,   0x1.ce2d5p-4f,  -0x1.b7fe8ep-6f,
                                  0x1.542deep-8f, -0x1.a5099ep-11f, 0x1.4c2f4cp-14f};
  /// log erfc(1 + t). Error 2^-27.1.
  static constexpr float log_erfc[] = {-0x1.d97fcp+0f,  -0x1.51c99ep+1f, -0x1.afaec8p-1f,
                                       -0x1.53a786p-5f, 0x1.423d3cp-7f,  -0x1.d4edap-10f,
                                       0x1.7290eap-13f};
  /// ((1 + x / 2) e^(x^2) erfc x - 1) / t + 1 / 2, in t = 2x / (x + 2). Error 2^-25.4.
  static constexpr float erfc[] = {-0x1.06eb12p-3f, 0x1.f210a8p-4f,   0x1.b4386p-6f,
                                   -0x1.ba3e58p-8f, -0x1.ea4548p-10f, -0x1.38ee18p-10f,
                                   0x1.a88208p-11f, -0x1.8d7c02p-16f, -0x1.c86ef6p-16f};
};

template <> struct Constants<double> {
  /// Any exponent times the first part is exact.
  static constexpr double ln2[] = {0x1.62e42fefa4p-1, -0x1.8432a1b0e2634p-43};
  /// Likewise.
  static constexpr double log10_2[] = {0x1.34413509f8p-2, -0x1.80433b83b532ap-44};
  static constexpr double ln10[] = {0x1.26bb1bbb55516p+1, -0x1.f48ad494ea3e9p-53};
  static constexpr double log2_e[] = {0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56};
  static constexpr double log10_e[] = {0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57};
  static constexpr double two_thirds[] = {0x1.5555555555555p-1, 0x1.5555555555555p-55};
  static constexpr double half_pi[] = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54,
                                       -0x1.f1976b7ed8fbcp-110};

  /// (e^r - 1 - r) / r^2. Error 2^-57.8.
  static constexpr double exp[] = {
      0x1.000000000000dp-1,  0x1.555555555555cp-3,  0x1.555555554f7ep-5,   0x1.111111110e93bp-7,
      0x1.6c16c1876e5b2p-10, 0x1.a01a01b4bcd05p-13, 0x1.a01991cb1c474p-16, 0x1.71ddecf8aa89dp-19,
      0x1.28b4b3b9a59dbp-22, 0x1.af717610c0d1dp-26};
  /// (sinh x - x) / x^3, in x^2. Error 2^-61.5.
  static constexpr double sinh[] = {
      0x1.5555555555556p-3,  0x1.111111111104p-7,   0x1.a01a01a0318c3p-13, 0x1.71de3a4058655p-19,
      0x1.ae646b4b21f1bp-26, 0x1.6118e07ffded2p-33, 0x1.b52e61175a1d4p-41};
  /// 2 (atanh s - s) / s^3, in s^2. Error 2^-58.5.
  static constexpr double atanh[] = {
      0x1.5555555555595p-1, 0x1.999999997f26cp-2, 0x1.249249427c47dp-2, 0x1.c71c51a26870dp-3,
      0x1.746652b1500b2p-3, 0x1.399fd376aebe3p-3, 0x1.2f17efa94bb3cp-3};
  /// 2 (atanh s - s - s^3 / 3) / s^5, in s^2. Error 2^-72.3.
  static constexpr double atanh_tail[] = {
      0x1.9999999999995p-2, 0x1.2492492493153p-2, 0x1.c71c71c563a8ep-3, 0x1.745d183e4e87ap-3,
      0x1.3b135fe084404p-3, 0x1.112117e6e98e1p-3, 0x1.de25389d2da68p-4, 0x1.eb7e3f7d17bbdp-4};
  /// (sin r - r) / r^3, in r^2. Error 2^-58.0.
  static constexpr double sin[] = {-0x1.5555555555548p-3,  0x1.111111110f767p-7,
                                   -0x1.a01a019bf379cp-13, 0x1.71de355fe4a41p-19,
                                   -0x1.ae5e54c9c46ap-26,  0x1.5d8e3227b646cp-33};
  /// (cos r - 1 + r^2 / 2) / r^4, in r^2. Error 2^-64.1.
  static constexpr double cos[] = {0x1.555555555554bp-5,  -0x1.6c16c16c1503cp-10,
                                   0x1.a01a019c94e22p-16, -0x1.27e4f7f665b3ap-22,
                                   0x1.1ee9df48e1db5p-29, -0x1.8fa85587540a2p-37};
  /// (atan t - t) / t^3, in t^2. Error 2^-57.5.
  static constexpr double atan[] = {
      -0x1.5555555555522p-2, 0x1.9999999995164p-3,  -0x1.2492492371733p-3,  0x1.c71c717cddaf8p-4,
      -0x1.745d117d84af6p-4, 0x1.3b13647ab07fcp-4,  -0x1.110e4080760efp-4,  0x1.e1bae6ec3e99ep-5,
      -0x1.ae5b36241ef7bp-5, 0x1.82d01d9146ac1p-5,  -0x1.5988753a420fdp-5,  0x1.2bf74338df2d6p-5,
      -0x1.e94e0fe7be15fp-6, 0x1.676c587f5ad2fp-6,  -0x1.c60bc9d0a1defp-7,  0x1.d59962d2ad472p-8,
      -0x1.780ee16770454p-9, 0x1.b0f185fa67115p-11, -0x1.3c99bdf631f79p-13, 0x1.b7c55a6d9bcd4p-17};
  /// erf(x) / x - 1, in x^2. Error 2^-56.2.
  static constexpr double erf[] = {
      0x1.06eba8214db69p-3, -0x1.812746b0379fdp-2,  0x1.ce2f21a04362dp-4,  -0x1.b82ce312abefep-6,
      0x1.565bcd1298e84p-8, -0x1.c02db49afb8cbp-11, 0x1.f9a335368c5f6p-14, -0x1.f4d3335ad34d6p-17,
      0x1.b9ee92f3c52p-20,  -0x1.5f9810fc0cc3fp-23, 0x1.fc77ba102e001p-27, -0x1.4675d488fef9fp-30,
      0x1.296e609a1cbd9p-34};
  /// log erfc(1 + t). Error 2^-56.9.
  static constexpr double log_erfc[] = {
      -0x1.d97fbf27aa2a1p+0,  -0x1.51c9b0006c226p+1,  -0x1.afabc11a2aaa3p-1,
      -0x1.5477f099f84c8p-5,  0x1.48c9d386ba1d6p-7,   -0x1.033f5a846b154p-9,
      0x1.f1b05ca7639a1p-13,  0x1.b92cf0f3ae639p-16,  -0x1.c851d1f338f03p-16,
      0x1.4483ed59c3b6bp-17,  -0x1.1e2847d246157p-19, 0x1.b82f48bd1735p-23,
      0x1.f13b9571c9441p-25,  -0x1.1e519fe3ebda7p-25, 0x1.24152a89e77dep-27,
      -0x1.69a45094fe9a7p-30, 0x1.0590c4a37ae5cp-33,  -0x1.5510a3cca9dc6p-38};
  /// (1 + 2x) e^(x^2) erfc x - 1, in (x - 3) / (x + 3). Error 2^-56.3.
  static constexpr double erfc[] = {
      0x1.03148b5f9261dp-2,  -0x1.15c084bb9e8efp-3,  -0x1.85a15c58aa74bp-5,  0x1.098366a5b44cbp-3,
      -0x1.e88b803a46aaap-4, 0x1.17ca2877fa7cbp-4,   -0x1.8574c40cb379ep-6,  0x1.4b884e2ef2127p-9,
      0x1.ef1bddf1416ecp-10, -0x1.98db4dc2a425dp-11, -0x1.b912be59c305bp-14, 0x1.0659e5ba0c956p-13,
      0x1.4c38dd80a6369p-18, -0x1.513145fafe69ep-16, -0x1.8a118739966b2p-21, 0x1.d138977339039p-19,
      0x1.82fdcfa38efa8p-22, -0x1.4532a7e0532c3p-21, -0x1.34eb32f9e20bbp-23, 0x1.820ceaea344cdp-24,
      0x1.603131cb114e5p-25, -0x1.90afff1365e01p-28, -0x1.ba7d6b3185655p-28, -0x1.204f4529ba0dp-30};
  /// (1 / gamma(1 + f) - 1) / f. Error 2^-62.2.
  static constexpr double gamma[] = {
      0x1.2788cfc6fb619p-1,  -0x1.4fcf4026afa2ep-1,  -0x1.5815e8fa270cdp-5,
      0x1.5512320b43ffep-3,  -0x1.59af103c323cep-5,  -0x1.3b4af2848b81cp-7,
      0x1.d919c5268f263p-8,  -0x1.317112ca8b2d4p-10, -0x1.c364fc1be4dd4p-13,
      0x1.0c8a77cc92676p-13, -0x1.51cf172ab2bccp-16, -0x1.4faab1ca73faap-20,
      0x1.304ab539efdc3p-20, -0x1.b9d4944a87059p-23, 0x1.4e428d30f89a5p-28,
      0x1.63535ad6d79cp-28};
};

/// The bits of 2 / pi, after one word of zeros for its whole part.
constexpr std::uint64_t two_over_pi[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041,
    0xfe5163abdebbc561, 0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e,
    0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b,
    0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
    0xf0cfbc209af4361d};

} // namespace weft::detail::device_library
