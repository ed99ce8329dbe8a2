"""An attachment's text. One that is a CDA document gives its narrative, and never its header."""

from icd_model.formats.input_account import InputAccount
from icd_model.formats.io.recognising import Format, format_of
from icd_model.formats.options import ReadOptions
from icd_model.formats.problems import BadRowError
from icd_model.formats.reports.hospital.bodies import converted, unpacked
from icd_model.formats.reports.hospital.cda import body_of, parsed
from icd_model.formats.reports.hospital.entries import Body


def attached(
    content: bytes, media_type: str, where: str, options: ReadOptions, account: InputAccount
) -> Body:
    content = unpacked(content)
    if not (own := format_of(content)):
        return converted(content, media_type, where, options, account)
    if own is not Format.CDA:
        raise BadRowError("the attachment is itself a message. Send that one by itself.")
    return body_of(parsed(content), where, options, account)
