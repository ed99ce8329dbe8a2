"""What a column's name says that it holds, in Spanish, English, French, Italian, Hungarian and Russian."""

import re
from enum import Enum, auto
from functools import lru_cache

from icd_model.codes.spelling import System
from icd_model.text.folding import fold


class Role(Enum):
    ID = auto()
    PATIENT = auto()
    """Serves as the id only where nothing better does."""
    TEXT = auto()
    NOTE = auto()
    """Serves as the text only where nothing better does."""
    CODES = auto()
    DIAGNOSES = auto()
    """Codes in some files and wording in others, as with PROCEDURES: the cells decide."""
    PROCEDURES = auto()
    DESCRIPTION = auto()
    TITLE = auto()
    """Of a code in a code table, but in a table of reports it may be the patient's name."""
    SEX = auto()
    AGE = auto()
    DATE = auto()
    YEAR = auto()
    LAYOUT = auto()
    """A column of a fixed layout, such as CLEF's."""


CODE_FAMILIES = {Role.CODES: None, Role.DIAGNOSES: System.CM, Role.PROCEDURES: System.PCS}


def _words(listed: str) -> frozenset[str]:
    return frozenset(fold(listed).split())


_NUMBER = _words(
    "id ids identifier identificador identifiant identificativo azonosító ид идентификатор key clave ref "
    "referencia reference n no nr nro num number número numéro szám száma sorszám номер"
)
_EPISODE = _words(
    "doc document documento dokumentum документ документа episode episodio épisode epizód эпизод эпизода "
    "case caso cas eset esetszám случай случая encounter admission hadm visit stay ingreso séjour nda "
    "ricovero nosologico sdo record registro file filename archivo fichero fichier article"
)
_PATIENT = _words("patient paciente paziente beteg пациент пациента subject")
_CHART = _words("nhc hc historia истории mrn ipp dossier cartella expediente törzsszám")
_TEXT = _words(
    "text texts texto textos texte testo szöveg szövege текст informe informes report reports rapport "
    "compte rendu cr crh referto relazione lettera lelet zárójelentés epikrízis epicrisis эпикриз эпикриза "
    "выписка выписки заключение summary narrative"
)
_NOTE = _words(
    "note notes nota notas content contenido contenu contenuto body resumen résumé evolución observaciones "
    "anamnesis anamnesi анамнез letter courrier"
)
_CODES = _words(
    "code codes cod código códigos codice codici kód kódok kódja код коды icd cie cim bno мкб label labels "
    "etiqueta etiquetas codificación codage codifica"
)
_DIAGNOSES = _words(
    "diagnosis diagnoses diagnóstico diagnósticos diagnostic diagnostics diagnosi diagnózis diagnózisok "
    "диагноз диагнозы диагноза dx diag dp ds das cm"
)
_PROCEDURES = _words(
    "procedure procedures procedimiento procedimientos procedura acte actes intervento interventi "
    "beavatkozás beavatkozások процедура процедуры proc px pcs"
)
_DESCRIPTION = _words("description descripción descrizione desc descriptor libellé literal leírás описание")
_TITLE = _words(
    "title título titre titolo name nombre nom nome megnevezés név название наименование "
    "term término terme termine термин"
)
_SEX = _words("sex sexo sexe sesso gender género genre genere nem neme пол")
_AGE = _words("age edad età kor életkor возраст")
_DATE = _words("date fecha data dátum dátuma дата")
_YEAR = _words("year año année anno év год")
_FILLER = _words(
    "de del la le du di della of the at al en in d l es по alta discharge sortie dimissione clinical clínico "
    "clínica clinique medical médico médical klinikai libre free full completo raw болезни years años ans "
    "principal principale primary main secundario secundarios secondary secondaire secondaires secondaria "
    "secondarie associés otros other asignado asignados assigned gold past previos anteriores long short"
)
_LAYOUT = _words(
    "yearcoded lineid rawtext causerank standardtext primcausecode diagnosistext certificatekey linenb "
    "textline codeline uccode"
)
# The first that a name touches decides, so `código de procedimiento` is of procedures.
_VOCABULARIES = {
    Role.SEX: _SEX,
    Role.AGE: _AGE,
    Role.DATE: _DATE,
    Role.YEAR: _YEAR,
    Role.TITLE: _TITLE,
    Role.DESCRIPTION: _DESCRIPTION,
    Role.TEXT: _TEXT,
    Role.PROCEDURES: _PROCEDURES,
    Role.DIAGNOSES: _DIAGNOSES,
    Role.CODES: _CODES,
    Role.NOTE: _NOTE,
    Role.PATIENT: _CHART,
    Role.ID: _EPISODE | _NUMBER,
}
_KNOWN = frozenset[str]().union(_PATIENT, *_VOCABULARIES.values())
_LONGEST_NAME = 60


def name_key(name: str) -> str:
    """A column's name without case, accents, spaces or punctuation."""
    return "".join(filter(str.isalnum, fold(name)))


def role_of(name: str) -> Role | None:
    """`DX2` and `CIE-10` are names, but `doc2` and `N39.0` are data."""
    role = _role_of(name) if len(name) <= _LONGEST_NAME else None
    return None if role and role not in CODE_FAMILIES and any(map(str.isdigit, name)) else role


@lru_cache(maxsize=1024)
def _role_of(name: str) -> Role | None:
    key = name_key(name)
    if key in _LAYOUT:
        return Role.LAYOUT
    if key.endswith("id") and key[:-2] in _KNOWN:
        name = f"{key[:-2]} id"
    elif key not in _KNOWN:
        name = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    words = set(re.findall(r"[^\W\d_]+", fold(name))) - _FILLER
    if not words or not words <= _KNOWN:
        return None
    if words & _NUMBER or (words & _CODES and words & (_EPISODE | _PATIENT | _CHART)):
        if words & (_DIAGNOSES | _PROCEDURES):
            return None
        return Role.PATIENT if words & (_PATIENT | _CHART) else Role.ID
    return next((role for role, vocabulary in _VOCABULARIES.items() if words & vocabulary), None)
