import torch

from icd_model.results import Result
from tests.service.making import reports
from workers.model_cache import LoadedModel
from workers.processors import bulk_layout


class SmallCard:
    """Stands in for a model on a GPU that has room for ten documents."""

    def __init__(self):
        self.refusals = 0

    def code(self, documents, top, context):
        if len(documents) > 10:
            self.refusals += 1
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return [Result(document.id, "small", []) for document in documents]


def test_running_out_of_memory_halves_the_batch_for_good():
    card, documents = SmallCard(), reports(200)
    model = LoadedModel(card, "apply")
    assert [result.id for result in model.code(documents, 5)] == [document.id for document in documents]
    card.refusals = 0
    model.code(documents, 5)
    assert (model.at_once, card.refusals) == (8, 0)


def test_each_gpu_gets_one_child():
    layout = bulk_layout(None, ("2", "5"))
    assert layout.processes == 2
    assert [layout.environment(child)["CUDA_VISIBLE_DEVICES"] for child in range(2)] == ["2", "5"]
    assert bulk_layout(3, ()).environment(2)["CUDA_VISIBLE_DEVICES"] == ""
