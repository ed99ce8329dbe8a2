"""What a reader of DOCX, PDF, RTF or HTML gives back."""

from typing import NamedTuple

from icd_model.formats.input_account import InputAccount


class Converted(NamedTuple):
    text: str
    changed: bool
    """Whether the text is other than the file's own characters."""
    scanned: bool = False
    """Whether any of it was read from a picture. The document must carry this, to go to review."""
    unread: tuple[str, ...] = ()
    """The kinds of thing that the page shows and the text lacks, such as `pictures`."""

    def entered(self, account: InputAccount, where: str) -> "Converted":
        """Names in the account whatever was not read, or was read by OCR."""
        for kind in self.unread:
            account.misread(f"documents with {kind} that were not read", where)
        if self.scanned:
            account.add("notes", "Scanned pages were read by OCR, so their reports go to review.")
        return self
