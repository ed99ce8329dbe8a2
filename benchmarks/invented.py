"""Inputs that need no corpus: English notes made of everyday names, and a tiny BERT with random weights."""

import random
import string
from pathlib import Path

from icd_model.languages.vocabulary import Name, names_of
from icd_model.records.documents import Document, Label, Line, Span

_OPENINGS = ("She has ", "Admitted with ", "Seen today for ", "Known ")
_ASIDES = ("Lives with her family. ", "Denies chest pain or fever. ", "Continue the same plan.\n", "")


def names(count: int) -> list[Name]:
    known = [name for name in names_of("en") if name.cm]
    codes = set(random.Random(0).sample(sorted({name.cm for name in known}), count))
    return [name for name in known if name.cm in codes]


def write_table(known: list[Name], path: Path) -> Path:
    path.write_text("".join(f"{code}\t{text}\n" for code, text in {x.cm: x.text for x in known}.items()))
    return path


def notes(known: list[Name], count: int, findings: int, seed: int) -> list[Document]:
    rng, documents = random.Random(seed), []
    for number in range(count):
        text, labels = "", {}
        for name in rng.sample(known, findings):
            text += rng.choice(_OPENINGS)
            labels[name.cm] = Label(name.cm, mentions=((Span(len(text), len(text) + len(name.text)),),))
            text += f"{name.text}. {rng.choice(_ASIDES)}"
        documents.append(Document(f"note-{seed}-{number}", text, labels=tuple(labels.values())))
    return documents


def certificates(known: list[Name], count: int, seed: int) -> list[Document]:
    rng, documents = random.Random(seed), []
    for number in range(count):
        causes = list(enumerate(rng.sample(known, 3), 1))
        lines = tuple(Line(line, name.text) for line, name in causes)
        labels = tuple(Label(name.cm, line=line) for line, name in causes)
        documents.append(
            Document(f"death-{seed}-{number}", "\n".join(x.text for x in lines), lines, labels=labels)
        )
    return documents


def write_tiny_bert(folder: Path) -> Path:
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    letters = string.ascii_lowercase + string.digits
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *letters, *(f"##{x}" for x in letters)]
    BertTokenizer(vocab={piece: number for number, piece in enumerate(pieces)}).save_pretrained(folder)
    sizes = {"hidden_size": 64, "intermediate_size": 128, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    BertModel(BertConfig.from_dict({"vocab_size": len(pieces), **sizes})).save_pretrained(folder)
    return folder
