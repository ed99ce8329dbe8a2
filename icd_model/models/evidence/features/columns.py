"""Every column's name. A saved model finds its columns by these, so one may be added anywhere.

Renaming or removing one needs a step in loading that deals with the models which have it.
"""

from enum import IntEnum, auto


class Feature(IntEnum):
    # The entry.
    IS_TERM = 0
    IS_DICTIONARY = auto()
    IS_SYNONYM = auto()
    IS_ALTERNATIVE = auto()
    IS_BORROWED = auto()
    IS_EVERYDAY = auto()
    IS_INDEXED = auto()
    IS_MIRRORED = auto()
    IS_PROPOSAL = auto()
    USES = auto()
    SHARE = auto()
    # How much of it the text has.
    COVERAGE = auto()
    NEAR_COVERAGE = auto()
    LITERAL_COVERAGE = auto()
    COMPLETE = auto()
    EXACT = auto()
    MATCHED_WEIGHT = auto()
    MISSING_WEIGHT = auto()
    HEAVIEST_MISSING = auto()
    MISSING_STEMS = auto()
    HEAD_MATCHED = auto()
    OPTIONAL_MATCHED = auto()
    WEAKEST_LINK = auto()
    SUBSTITUTED = auto()
    MISSPELT = auto()
    DESCRIPTION_IN_SENTENCE = auto()
    DESCRIPTION_IN_PASSAGE = auto()
    # How the words lie.
    TOKENS = auto()
    GAP = auto()
    TIGHT = auto()
    IN_ORDER = auto()
    CROSSES_SENTENCE = auto()
    CROSSES_CLAUSE = auto()
    CROSSES_CONJUNCTION = auto()
    CROSSES_CONNECTIVE = auto()
    SPLIT_BY_NEGATOR = auto()
    NEGATED = auto()
    UNCERTAIN = auto()
    FAMILY = auto()
    HISTORICAL = auto()
    HYPOTHETICAL = auto()
    IN_DIAGNOSES = auto()
    IN_BACKGROUND = auto()
    """Under a heading of past or family history, habits, allergies or medications."""
    IN_FINDINGS_OR_PLAN = auto()
    OPENS_CLAUSE = auto()
    CLOSES_CLAUSE = auto()
    SHARE_OF_CLAUSE = auto()
    SHARE_OF_PASSAGE = auto()
    POSITION = auto()
    PASSAGE_LENGTH = auto()
    # How often these words, and those beside them, are evidence for any code.
    RAREST_WORD = auto()
    COMMONEST_WORD = auto()
    MOST_CODED_WORD = auto()
    LEAST_CODED_WORD = auto()
    CODED_BEFORE = auto()
    CODED_AFTER = auto()
    CODED_AROUND = auto()
    CODED_IN_PASSAGE = auto()
    CLAUSES_AROUND = auto()
    # The code.
    SEEN = auto()
    HAS_EVERYDAY_NAME = auto()
    FREQUENCY = auto()
    CATEGORY_FREQUENCY = auto()
    SHARE_OF_CATEGORY = auto()
    LEAF = auto()
    LENGTH = auto()
    DESCENDANTS = auto()
    LACKS_SEVENTH = auto()
    SEVEN_CHARACTERS = auto()
    UNSPECIFIED = auto()
    OTHER = auto()
    # Its side.
    HAS_SIDE = auto()
    SIDE_AGREES = auto()
    """With the nearest that the sentence gives; the nearer, the more."""
    SIDE_DIFFERS = auto()
    SIDE_IN_PASSAGE = auto()
    """How far the passage's words for sides lean to it, from -1 to 1."""
    FREQUENCY_ON_ANY_SIDE = auto()


class Key(IntEnum):
    """The ways in which matches are grouped, to count how often their like was right in training."""

    WORDS_AND_CATEGORY = 0
    RAREST_WORD_AND_CATEGORY = auto()
    RAREST_WORD_AND_CODE = auto()
    CLAUSE_AND_CODE = auto()
    FORMS_AND_CODE = auto()
    NEGATION_AND_CODE = auto()
    ANY_CODE_BEFORE = auto()
    ANY_CODE_AFTER = auto()
    ENTRY = auto()
    CODE = auto()
    WORDS_AND_CODE = auto()
    WORD_BEFORE = auto()
    WORD_AFTER = auto()
    MISSING_STEM = auto()
    WEAKEST_LINK = auto()
    BLOCK = auto()
    SHAPE = auto()
    DEPTH = auto()
    SEX = auto()
    AGE = auto()
    LINE = auto()
    LINE_BEFORE = auto()
    LINE_AFTER = auto()


class Competition(IntEnum):
    """Each is the best probability among the matches named, unless it says otherwise."""

    OWN = 0
    SAME_WORDS = auto()
    LONGER = auto()
    SHORTER = auto()
    OVERLAPPING = auto()
    SIBLING_HERE = auto()
    LONGER_SIBLING = auto()
    LEAST_CLAIMED_WORD = auto()
    MARGIN = auto()
    """In log odds, over the best other code on any of its words."""
    SIBLING_MARGIN = auto()
    CLAIMS = auto()
    """The sum over other codes on its words."""
    SIBLING_ANYWHERE = auto()
    ANCESTOR = auto()
    DESCENDANT = auto()
    BEST_OF_PASSAGE = auto()
    PASSAGE_MASS = auto()
    OWN_TERM = auto()
    OWN_DESCRIPTION = auto()
    OWN_MENTIONS = auto()
    """The sum over the code's separate mentions."""
    OWN_MATCHES = auto()
    OWN_UNBEATEN = auto()
    CATEGORY_MASS = auto()
    BLOCK_MASS = auto()


FEATURES, KEYS, COMPETITORS = len(Feature), len(Key), len(Competition)
CATEGORY_KEYS = (Key.WORDS_AND_CATEGORY, Key.RAREST_WORD_AND_CATEGORY)
"""These count a match as right if any code of its category was."""
LINE_KEYS = (
    Key.MISSING_STEM, Key.WEAKEST_LINK, Key.BLOCK, Key.SHAPE, Key.DEPTH,
    Key.LINE, Key.LINE_BEFORE, Key.LINE_AFTER
)  # fmt: skip
"""Reports gain nothing from these."""

MATCH_COLUMNS = tuple(f"match.{feature.name.lower()}" for feature in Feature)
KEY_NAMES = tuple(key.name.lower() for key in Key)
TARGET_COLUMNS = tuple(f"target.{key}.{part}" for key in KEY_NAMES for part in ("log_odds", "log_count"))
COMPETITION_COLUMNS = tuple(f"competition.{column.name.lower()}" for column in Competition)
