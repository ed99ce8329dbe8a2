"""The underlying cause, selected again once a reviewer has changed the codes of a certificate's lines."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

from msgspec import UNSET
from msgspec.structs import replace
from sqlmodel import Session, select

from icd_model.causes.selection import Selection
from icd_model.records.documents import Document
from icd_model.records.local_rules import LocalRule
from icd_model.records.results import Result, UnderlyingCause, number_within_lines
from icd_model.storage.artifact import MANIFEST, Manifest
from icd_service.coders.artifacts import code_set_of
from icd_service.coders.rules import rules_at
from icd_service.review.acceptance import Policy
from icd_service.review.outcome import changes_lines, standing_codes
from infra.settings import scratch
from infra.store import bucket
from infra.tables.coders import ModelVersion
from infra.tables.review import Decision


@dataclass(frozen=True)
class Proposer:
    """Selects as the version that coded the certificate does, under its coder's present rules."""

    prefix: str
    manifest: Manifest
    rules: tuple[LocalRule, ...]

    def cause(
        self, document: Document, result: Result, decisions: Sequence[Decision]
    ) -> UnderlyingCause | None:
        """The decisions need not be complete."""
        if changes_lines(result, decisions):
            result = replace(result, codes=standing_codes(result, decisions))
            number_within_lines(result.codes)
            self.selection().select([document], [result], self._allowed() if self.rules else None)
        return result.underlying_cause or None

    def selection(self) -> Selection:
        manifest = self.manifest
        is_learned = manifest.report.causes is not None
        return _selection(self.prefix, is_learned, manifest.certificates.review_causes, manifest.language)

    def _allowed(self) -> Callable[[str], str | None]:
        # Imported here, so that the commands which never select do not wait for numba.
        from icd_model.rules.local import LocalRules

        return LocalRules(self.rules, code_set_of(self.prefix)).allowed


def proposer_for(session: Session, policy: Policy, result: Result) -> Proposer | None:
    """None for a report, and for a coder that selects no cause."""
    if result.underlying_cause is UNSET:
        return None
    manifest = session.exec(select(ModelVersion).where(ModelVersion.prefix == policy.prefix)).one().manifest
    rules = (*manifest.rules, *rules_at(session, policy.coder_id))
    return Proposer(policy.prefix, manifest, tuple(rule for rule in rules if not rule.words))


@lru_cache(maxsize=8)
def _selection(prefix: str, is_learned: bool, review: str, language: str) -> Selection:
    """Of a deleted version only the code set is left, and WHO's steps then select."""
    selector = None
    if is_learned and any(bucket().objects(prefix + MANIFEST)):
        from icd_model.causes.learned import LearnedSelector

        with scratch() as folder:
            bucket().download_folder(prefix, folder)
            selector = LearnedSelector.load(folder)
    return Selection(selector, code_set_of(prefix), review, language)
