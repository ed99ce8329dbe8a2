"""The wordings that a code table itself gives."""

from collections.abc import Iterator, Sequence

from icd_model.codes.code_set import CodeSet
from icd_model.languages.folding import fold
from icd_model.models.evidence.terminology.wordings import Source, Wording
from icd_model.text.descriptions import Descriptions


def table_wordings(code_set: CodeSet, codes: Sequence[str], descriptions: Descriptions) -> Iterator[Wording]:
    for number, code in enumerate(codes):
        texts = [(Source.SYNONYM, text) for text in code_set.synonyms.get(code, ())]
        for source, text in ((Source.DESCRIPTION, code_set.descriptions.get(code, "")), *texts):
            folded = fold(text)
            required, optional = descriptions.parts(folded)
            yield Wording(number, source, text, required, optional)
            # The last characters of the longest codes only repeat their parents' alternatives.
            if len(code) < 7:
                for alternative in descriptions.alternatives(folded, required):
                    yield Wording(number, Source.ALTERNATIVE, text, alternative)
