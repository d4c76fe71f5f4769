"""The classes that a pattern can name, and the characters that it takes as equal in case."""

from tokenizers import Regex, pre_tokenizers

from . import emit
from .classes import assigned
from .probe import SCALARS, matching

HEADER = "unicode/properties.h"

CATEGORIES = """
L=Letter LC=Cased_Letter Lu=Uppercase_Letter Ll=Lowercase_Letter Lt=Titlecase_Letter
Lm=Modifier_Letter Lo=Other_Letter M=Mark Mn=Nonspacing_Mark Mc=Spacing_Mark Me=Enclosing_Mark
N=Number Nd=Decimal_Number Nl=Letter_Number No=Other_Number P=Punctuation Pc=Connector_Punctuation
Pd=Dash_Punctuation Ps=Open_Punctuation Pe=Close_Punctuation Pi=Initial_Punctuation
Pf=Final_Punctuation Po=Other_Punctuation S=Symbol Sm=Math_Symbol Sc=Currency_Symbol
Sk=Modifier_Symbol So=Other_Symbol Z=Separator Zs=Space_Separator Zl=Line_Separator
Zp=Paragraph_Separator Cc=Control Cf=Format
"""
SCRIPTS = """
Adlam Ahom Anatolian_Hieroglyphs Arabic Armenian Avestan Balinese Bamum Bassa_Vah Batak Bengali
Bhaiksuki Bopomofo Brahmi Braille Buginese Buhid Canadian_Aboriginal Carian Caucasian_Albanian
Chakma Cham Cherokee Chorasmian Common Coptic Cuneiform Cypriot Cypro_Minoan Cyrillic Deseret
Devanagari Dives_Akuru Dogra Duployan Egyptian_Hieroglyphs Elbasan Elymaic Ethiopic Garay Georgian
Glagolitic Gothic Grantha Greek Gujarati Gunjala_Gondi Gurmukhi Gurung_Khema Han Hangul
Hanifi_Rohingya Hanunoo Hatran Hebrew Hiragana Imperial_Aramaic Inherited Inscriptional_Pahlavi
Inscriptional_Parthian Javanese Kaithi Kannada Katakana Kawi Kayah_Li Kharoshthi
Khitan_Small_Script Khmer Khojki Khudawadi Kirat_Rai Lao Latin Lepcha Limbu Linear_A Linear_B Lisu
Lycian Lydian Mahajani Makasar Malayalam Mandaic Manichaean Marchen Masaram_Gondi Medefaidrin
Meetei_Mayek Mende_Kikakui Meroitic_Cursive Meroitic_Hieroglyphs Miao Modi Mongolian Mro Multani
Myanmar Nabataean Nag_Mundari Nandinagari New_Tai_Lue Newa Nko Nushu Nyiakeng_Puachue_Hmong Ogham
Ol_Chiki Ol_Onal Old_Hungarian Old_Italic Old_North_Arabian Old_Permic Old_Persian Old_Sogdian
Old_South_Arabian Old_Turkic Old_Uyghur Oriya Osage Osmanya Pahawh_Hmong Palmyrene Pau_Cin_Hau
Phags_Pa Phoenician Psalter_Pahlavi Rejang Runic Samaritan Saurashtra Sharada Shavian Siddham
SignWriting Sinhala Sogdian Sora_Sompeng Soyombo Sundanese Sunuwar Syloti_Nagri Syriac Tagalog
Tagbanwa Tai_Le Tai_Tham Tai_Viet Takri Tamil Tangsa Tangut Telugu Thaana Thai Tibetan Tifinagh
Tirhuta Todhri Toto Tulu_Tigalari Ugaritic Unknown Vai Vithkuqi Wancho Warang_Citi Yezidi Yi
Zanabazar_Square
"""
# These are asked about unassigned and private characters too, which takes longer.
OTHERS = """
C=Other Cn=Unassigned Co=Private_Use Cs=Surrogate Any Assigned ASCII Alnum Alpha=Alphabetic Blank
Cntrl Digit Graph Lower=Lowercase Print Punct PosixPunct Space=White_Space Upper=Uppercase Word
XDigit Ideographic Unified_Ideograph Emoji Emoji_Presentation Emoji_Modifier Emoji_Modifier_Base
Emoji_Component Extended_Pictographic Regional_Indicator
"""


def edges(characters: set[str]) -> tuple[int, ...]:
    inside = set(map(ord, characters))
    return tuple(sorted(inside ^ {c + 1 for c in inside}))


def named_sets() -> str:
    known = assigned()
    pool: list[int] = []
    places: dict[tuple[int, ...], int] = {}
    entries = []
    for names in (CATEGORIES + SCRIPTS + OTHERS).split():
        among = SCALARS if names in OTHERS.split() else known
        found = edges(matching(rf"[\p{{{names.split('=')[0]}}}]", among))
        if found not in places:
            places[found] = len(pool)
            pool += found
        keys = names.lower().replace("_", "").split("=")
        entries += [f'{{"{key}",{places[found]},{len(found)}}}' for key in keys]
    return emit.array("const uint32_t tkm_property_edges", pool) + emit.counted(
        "tkm_property", "tkm_named_set", entries
    )


def equal_in_case(c: str, lines: str) -> list[str]:
    keep_matches = pre_tokenizers.Split(Regex(f"(?i){c}"), "removed", invert=True)
    return [match for match, _ in keep_matches.pre_tokenize_str(lines)]


def case_tables() -> str:
    cased = sorted(matching(r"\p{Changes_When_Casemapped}"))
    lines = "\n".join(cased)
    pairs = [
        f"{{{ord(c)},{ord(other)}}}"
        for c in cased
        for other in equal_in_case(c, lines)
        if other != c
    ]
    # Python proposes the characters that fold to several, and the reference confirms them.
    folds = {c: c.casefold() for c in cased if len(c.casefold()) > 1}
    assert all(equal_in_case(c, fold) == [fold] for c, fold in folds.items())
    long_folds = [f"{{{ord(c)},{ord(fold[0])},{ord(fold[1])}}}" for c, fold in folds.items()]
    return emit.counted("tkm_case_pair", "tkm_case_pair", pairs) + emit.counted(
        "tkm_long_fold", "tkm_long_fold", long_folds
    )


def generate() -> str:
    return named_sets() + case_tables()
