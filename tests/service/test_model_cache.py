import os
import time

import pytest
import torch

from icd_model.pipeline.resilient import is_out_of_memory
from icd_model.records.results import Result
from tests.service.making import reports
from workers.model_cache import LoadedModel
from workers.processors import Gpu, bulk_layout, usable_gpus
from workers.shared_files import KEPT_SECONDS, SharedFiles


class SmallCard:
    """Stands in for a model on a GPU that has room for some documents, or on a CPU."""

    def __init__(self, device, room):
        self.device, self.room, self.refusals = device, room, 0
        if device != "cpu" and room < 0:
            raise torch.OutOfMemoryError("CUDA out of memory.")

    def with_rules(self, rules):
        return self

    with_asker = with_rules

    def code(self, documents, top, context):
        if self.device != "cpu" and len(documents) > self.room:
            self.refusals += 1
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return [Result(document.id, self.device, []) for document in documents]


def test_cudnns_lack_of_memory_is_one_too():
    assert is_out_of_memory(RuntimeError("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED"))
    assert not is_out_of_memory(RuntimeError("cuDNN error: CUDNN_STATUS_BAD_PARAM"))


def test_running_out_of_memory_halves_the_batch_for_good():
    card, documents = SmallCard("cuda", 10), reports(200)
    model = LoadedModel(lambda device: card, "auto", "apply")
    assert [result.id for result in model.code(documents, 5)] == [document.id for document in documents]
    card.refusals = 0
    model.code(documents, 5)
    assert (model.coder.at_once, card.refusals) == (6, 0)


@pytest.mark.parametrize("room", [0, -1], ids=["for a document", "for the model"])
def test_a_gpu_with_no_room_leaves_the_work_to_the_cpu(room):
    documents = reports(20)
    results = LoadedModel(lambda device: SmallCard(device, room), "auto", "apply").code(documents, 5)
    assert [(result.id, result.model) for result in results] == [(x.id, "cpu") for x in documents]


def test_a_worker_has_a_child_a_core_and_they_take_turns_at_its_gpus():
    gpus = Gpu("2", "A"), Gpu("5", "B")
    assert bulk_layout(None, gpus[:1]).processes == len(os.sched_getaffinity(0))
    assert [bulk_layout(3, gpus).gpu_of(child) for child in range(3)] == ["2", "5", "2"]
    assert (bulk_layout(3, gpus).device, bulk_layout(3, ()).device) == ("cuda: A, B", "cpu")
    assert bulk_layout(3, ()).gpu_of(2) == ""


def test_a_gpu_that_torch_cannot_compute_on_is_left_out(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "99")
    assert usable_gpus() == ()


def test_children_share_one_download_until_it_is_swept(tmp_path):
    files, downloads = SharedFiles(tmp_path / "scratch" / "models"), []
    for _ in range(2):
        with files.borrowed("7", downloads.append) as folder:
            os.utime(folder, (0, time.time() - 2 * KEPT_SECONDS))
            files.sweep()
            assert folder.is_dir()
    assert len(downloads) == 1
    files.sweep()
    assert not folder.exists()


def test_a_download_that_cannot_be_loaded_is_not_kept(tmp_path):
    files = SharedFiles(tmp_path / "scratch" / "models")
    with pytest.raises(ValueError, match="damaged"), files.borrowed("7", lambda folder: None) as folder:
        raise ValueError("damaged")
    assert not folder.exists()
