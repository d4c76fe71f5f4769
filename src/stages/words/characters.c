#include "stages/words/characters.h"

#include <uchar.h>

#include "unicode/classes.h"

enum {
    L = TKM_CHAR_LOWER,
    U = TKM_CHAR_UPPER,
    D = TKM_CHAR_DIGIT,
    W = TKM_CHAR_SPACE,
    S = TKM_CHAR_SYMBOL,
    Q = TKM_CHAR_QUOTE | S,
    P = TKM_CHAR_PEELED | S,
    C = TKM_CHAR_CURRENCY | S,
    T = TKM_CHAR_TERMINAL | S,
    E = P | T
};

// clang-format off
const uint16_t tkm_ascii_classes[128] = {
    S, S, S, S, S, S, S, S, S, W, W, W, W, W, S, S, S, S, S, S, S, S, S, S, S, S, S, S, W, W, W, W,
/*     !  "  #  $  %  &  '  (  )  *  +  ,  -  .  /  0  1  2  3  4  5  6  7  8  9  :  ;  <  =  >  ? */
    W, E, Q, P, C, S, P, Q, P, P, P, S, P, S, T, S, D, D, D, D, D, D, D, D, D, D, P, P, P, S, P, E,
/*  @  A  B  C  D  E  F  G  H  I  J  K  L  M  N  O  P  Q  R  S  T  U  V  W  X  Y  Z  [  \  ]  ^  _ */
    S, U, U, U, U, U, U, U, U, U, U, U, U, U, U, U, U, U, U, U, U, U, U, U, U, U, U, P, S, P, S, P,
/*  `  a  b  c  d  e  f  g  h  i  j  k  l  m  n  o  p  q  r  s  t  u  v  w  x  y  z  {  |  }  ~    */
    Q, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, L, P, S, P, S, S,
};
// clang-format on

static const struct {
    const char32_t *characters;
    unsigned classes;
} listed[] = {
    {U"’“”„«»´「」（）【】《》\u3008\u3009", Q},
    {U"‘‚『』〔〕\u2329\u232A⟦⟧", TKM_CHAR_QUOTE},
    {U"–—", TKM_CHAR_DASH | S},
    {U"…，、；：～", P},
    {U"·¿¡\u060C\u061B\u066A", TKM_CHAR_PEELED},
    {U"。？！।\u061F\u06D4", E},
    {U"£¥฿\uFDFC", TKM_CHAR_CURRENCY},
    {U"％１∶━►", S},
    {U"．｡‼‽⁇⁈⁉﹒﹖﹗։॥၊။።፧፨។៕\u0700\u0701\u0702", T},
};

unsigned tkm_wide_classes(uint32_t character) {
    tkm_category category = tkm_category_of(character);
    if (category == TKM_LL) return L;
    if (category == TKM_LU || category == TKM_LT) return U;
    if (category == TKM_LO || category == TKM_LM) return L | U;
    if (TKM_MARKS >> category & 1) return 0;
    if (tkm_is_whitespace(character)) return W;
    if (category == TKM_CC) return S;
    if (character >= 0x20A0 && character < 0x20C0) return TKM_CHAR_CURRENCY;
    unsigned icon = category == TKM_SO ? TKM_CHAR_ICON : 0;
    for (size_t i = 0; i < TKM_COUNT(listed); i++)
        for (const char32_t *at = listed[i].characters; *at; at++)
            if (*at == character) return listed[i].classes | icon;
    return icon;
}
