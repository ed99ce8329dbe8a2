"""A real server, with a model that is far too small to code."""

import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from huggingface_hub import snapshot_download

import icd_model
from icd_model import UserError
from infra.health import answers, wait_until
from tests.llm.converting import write_gguf

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def llama(tmp_path, monkeypatch):
    if not (program := shutil.which("llama-server")):
        pytest.skip("llama.cpp's llama-server is not on PATH.")
    write_gguf(
        Path(snapshot_download(MODEL, allow_patterns=["*.json", "model.safetensors"])), tmp_path / "m.gguf"
    )
    quantize = [
        Path(program).with_name("llama-quantize"),
        tmp_path / "m.gguf",
        tmp_path / "q.gguf",
        "Q8_0",
        "1",
    ]
    subprocess.run(quantize, capture_output=True, check=True)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--port {port} --api-key secret --parallel 1 --ctx-size 4096 --threads 1 --predict 120"
    command = [program, "--model", tmp_path / "q.gguf", *options.split()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            assert wait_until(lambda: answers(f"http://127.0.0.1:{port}/health"), 90)
            monkeypatch.setenv("ICDFLOW_READER_URL", f"http://127.0.0.1:{port}/v1")
            monkeypatch.setenv("ICDFLOW_READER_KEY", "secret")
            yield
        finally:
            server.kill()


def test_the_small_model_is_refused(folder, llama, tmp_path):
    (source := tmp_path / "note.txt").write_text("Pneumonia.")
    usage = icd_model.ReaderUsage()
    with pytest.raises(
        UserError, match=r"refused as a reader.*its F1 is 0\.[01].*built-in reader's is 0\.[2-9]"
    ):
        icd_model.predict(folder, source, tmp_path / "out.csv", reader=MODEL, reader_usage=usage)
    # The server holds even this model to the schema.
    assert usage.answer_tokens > usage.requests > usage.retries
