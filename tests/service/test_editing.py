import pytest

from icd_model.errors import UserError
from icd_model.records.documents import Document
from icd_service.coders import retraining, versions
from icd_service.coders.editing import Edit
from icd_service.coders.registry import find_coder
from icd_service.coders.vocabulary import vocabulary_of
from infra.database import transaction
from infra.store import bucket
from tests.formats.files import write
from tests.formats.test_official import INDEX
from tests.service.making import (
    WORDS,
    edit,
    ended,
    exported,
    ingest,
    live,
    new_coder,
    reports,
    retrain,
    submit,
)

pytestmark = pytest.mark.usefixtures("stack")


def stored(name):
    with transaction() as session:
        return find_coder(session, name)


def test_an_edit_changes_what_it_names_and_keeps_the_rest(command, tmp_path):
    name = new_coder(reports(20), reports(5, "dev"))
    first = stored(name)
    command("coder", "edit", name, "--audit-share", 0.5, "--seed", 0, "--train", f"{name}-train")
    assert retrain(name) is None and stored(name).audit_share == 0.5
    terms = write(tmp_path / "terms.csv", "term,code\ncalentura,R50.9\n")
    command("coder", "edit", name, "--dictionary", terms, "--index", write(tmp_path / "index.xml", INDEX))
    table = write(tmp_path / "next.csv", "code,description\nR50.9,Fiebre\nI10,Hipertension\n")
    shown = command("coder", "edit", name, "--codes", table, "--no-spans", "--without", "dev")
    coder = stored(name)
    vocabulary = vocabulary_of(coder)
    assert "1 term" in shown and vocabulary.code_set.index.entries and "A09" not in vocabulary.code_set
    assert (coder.options.spans, coder.options.settings) == (False, first.options.settings)
    assert (coder.train_dataset_id, coder.dev_dataset_id) == (first.train_dataset_id, None)
    assert not list(bucket().objects(first.vocabulary)) and live(name).manifest.edition == "invented"
    command("coder", "edit", name, "--model", "frequency", "--without", "dictionary")
    assert first.options.practice == "learned"
    assert "official" in command("coder", "edit", name, "--practice", "official")
    assert retrain(name).manifest.kind == "frequency" and not vocabulary_of(stored(name)).dictionary


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--system", "pcs"), "another coder"),
        (("--dev", "{coder}-train"), "judged on what it learns"),
        (("--train", "absent"), "no dataset named"),
        (("--filter", "and"), "Give --dev"),
        (("--set", "colour=red"), "colour"),
        (("--without", "everything"), "to do without"),
        (("--codes", "absent.csv"), "absent.csv"),
        (("--dictionary", "{terms}", "--target-precision", "95"), "between 0 and"),
    ],
)
def test_a_bad_edit_changes_nothing(command, coder, tmp_path, arguments, cause):
    terms = write(tmp_path / "terms.csv", "term,code\ncalentura,R50.9\n")
    before = stored(coder).model_dump(), list(bucket().objects("vocabularies/"))
    assert cause in command(
        "coder", "edit", coder, *(x.format(coder=coder, terms=terms) for x in arguments), fails=True
    )
    assert (stored(coder).model_dump(), list(bucket().objects("vocabularies/"))) == before


def test_a_coder_is_not_edited_while_it_is_trained(coder):
    with transaction() as session, pytest.raises(UserError, match="being trained"):
        retraining.take_turn(session, find_coder(session, coder))
        edit(coder, Edit(options={"seed": 1}))


def test_the_live_version_keeps_its_context_and_manual_promotion_holds_the_next(command):
    name = new_coder(reports(100), reports(120, "dev"))

    def codes_a_negated_finding():
        job = ended(submit([Document("negated", "No presenta fiebre.")], name)).id
        return any(code["assigned"] for code in exported(job)[0]["codes"])

    command("coder", "edit", name, "--context", "ignore", "--promotion", "manual")
    version = retrain(name)
    assert not version.live and "promotion is manual. No worse than version 1" in version.verdict
    assert retrain(name) is None and not codes_a_negated_finding()
    command("promote", name, 2)
    assert codes_a_negated_finding()


def waiting_coder():
    name = new_coder(reports(20, "few", tuple(WORDS)[:4]), reports(60, "dev"))
    ingest(f"{name}-train", reports(100))
    assert "Waits for promote: 60 " in retrain(name).verdict
    return name


def test_a_version_that_waits_is_judged_when_its_documents_arrive(command):
    name = waiting_coder()
    ingest(f"{name}-dev", reports(20, "some"))
    assert "Waits for promote: 80 " in retrain(name).verdict
    ingest(f"{name}-dev", reports(20, "enough"))
    assert f"Version 2 of {name} is live" in command("evaluate", name, "--wait")
    assert "No worse than version 1 on 100" in live(name).verdict and live(name).measurement.documents == 100
    assert retrain(name) is None


def test_a_persons_choice_ends_the_wait():
    name = waiting_coder()
    with transaction() as session:
        versions.promote(session, find_coder(session, name), 2, "ana", "Try it")
        versions.rollback(session, find_coder(session, name), "ana", "Not good")
    ingest(f"{name}-dev", reports(40, "enough"))
    assert retrain(name) is None and live(name).number == 1
