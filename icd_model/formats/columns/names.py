"""What a column's name says that it holds, in Spanish, English, French, Italian, Hungarian and Russian."""

import re
from enum import Enum, auto
from functools import lru_cache

from icd_model.codes.spelling import System
from icd_model.formats.columns.certificate_names import UNDERLYING_CAUSES, line_column
from icd_model.languages.folding import fold


class Role(Enum):
    ID = auto()
    STAY = auto()
    """The id of an admission or a visit, which several notes can share."""
    PATIENT = auto()
    """Serves as the id only where nothing better does."""
    TEXT = auto()
    NOTE = auto()
    """A part of the report, such as its history or its conclusion."""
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
    BIRTH = auto()
    KIND = auto()
    """Of a note: its section's title when several make one document."""
    LAYOUT = auto()
    """A column of a fixed layout, such as CLEF's."""


CODE_FAMILIES = {Role.CODES: None, Role.DIAGNOSES: System.CM, Role.PROCEDURES: System.PCS}


def _words(listed: str) -> frozenset[str]:
    return frozenset(fold(listed).split())


_NUMBER = _words(
    "id ids identifier identificador identifiant identificativo azonosító ид идентификатор key clave ref "
    "referencia reference n no nr nro num number número numéro szám száma sorszám номер"
)
_DOCUMENT = _words(
    "doc document documento dokumentum документ документа case caso cas record registro file filename "
    "archivo fichero fichier article"
)
_STAY = _words(
    "episode episodio épisode epizód эпизод эпизода eset esetszám случай случая encounter admission hadm csn "
    "visit visita stay estancia ingreso séjour nda ricovero nosologico sdo госпитализация госпитализации"
)
_PATIENT = _words("patient paciente paziente beteg пациент пациента subject")
_CHART = _words("nhc hc historia истории mrn ipp dossier cartella expediente törzsszám")
_TEXT = _words(
    "text texts texto textos texte testo szöveg szövege текст informe informes report reports rapport "
    "compte rendu cr crh referto relazione lettera lelet zárójelentés epikrízis epicrisis эпикриз эпикриза "
    "выписка выписки заключение summary narrative"
)
_NOTE = _words(
    "note notes nota notas content contenido contenu contenuto body resumen résumé observaciones letter "
    "courrier history hpi pmh complaint assessment impression findings examination exam course comorbidities "
    "medications allergies conclusion conclusions evolution antecedentes anamnesis enfermedad motivo "
    "exploración pruebas evolución juicio tratamiento alergias comorbilidades hallazgos conclusión "
    "conclusiones impresión curso antécédents histoire motif examen synthèse traitement comorbidités "
    "anamnesi anamnèse decorso esame terapia conclusioni anamnézis kórelőzmény panasz panaszok kórlefolyás "
    "vélemény státusz анамнез жалобы осмотр течение лечение"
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
_BIRTH = _words("birth birthdate dob born nacimiento nac naissance nascita születési született рождения")
_KIND = _words("type tipo category categoría catégorie categoria típus típusa тип section sección sezione")
_PERSONAL = _words(
    "name names firstname lastname fullname surname forename nombre nombres apellido apellidos nom noms "
    "prénom prénoms nome cognome nominativo név neve vezetéknév keresztnév фио фамилия имя отчество "
    "address street postcode zip zipcode dirección domicilio calle postal adresse rue indirizzo residenza "
    "lakcím lakcíme cím címe irányítószám адрес phone telephone mobile teléfono móvil téléphone telefono "
    "telefon телефон email mail correo courriel dni nif nie ssn nir fiscale taj снилс паспорт passport"
)
_IMPERSONAL = _words(
    "file hospital hôpital ospedale kórház centro service servicio unit unidad ward department disease test "
    "drug cause causa note report informe section"
)
_ADMINISTRATIVE = _words(
    "hospital centro center centre service servicio servizio unit unidad unité ward department departamento "
    "specialty especialidad spécialité reparto ospedale hôpital osztály kórház отделение bed cama lit letto "
    "ágy room habitación chambre stanza sala палата box doctor physician médico médecin medico orvos врач "
    "author autor auteur autore drg grd ghm insurer aseguradora destino destination procedencia poa"
)
_FILLER = _words(
    "de del la le du di della of the at al en in d l es по alta discharge sortie dimissione clinical clínico "
    "clínica clinique medical médico médical klinikai libre free full completo raw болезни years años ans "
    "principal principale primary main secundario secundarios secondary secondaire secondaires secondaria "
    "secondarie associés otros other asignado asignados assigned gold past previos anteriores long short "
    "present illness chief physical family hospital actual consulta física familiares personales maladie"
)
_REMARK = _words(
    "comment comments remark remarks comentario comentarios commentaire commentaires remarque remarques "
    "commento commenti megjegyzés комментарий примечание evidence evidencia rationale justification "
    "justificación coder coded codificador codeur reviewer revisor status estado"
)
_COVER = _words(
    "cover title readme about info information instructions help legend key dictionary contents metadata "
    "portada carátula léeme información instrucciones ayuda leyenda diccionario índice garde couverture "
    "lisezmoi aide légende dictionnaire sommaire copertina frontespizio leggimi istruzioni legenda "
    "borító címlap fedlap útmutató jelmagyarázat титул титульный обложка инструкция справка легенда"
)
_ABOUT_A_SHEET = _words("page sheet data read me hoja de datos feuille foglio lap лист")
_LAYOUT = _words(
    "yearcoded lineid rawtext causerank standardtext primcausecode diagnosistext certificatekey linenb "
    "textline codeline uccode"
)
# The first that a name touches decides, so `código de procedimiento` is of procedures.
_VOCABULARIES = {
    Role.BIRTH: _BIRTH,
    Role.KIND: _KIND,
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
    Role.STAY: _STAY,
    Role.ID: _DOCUMENT | _NUMBER,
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
def is_personal(name: str) -> bool:
    """Whether a column holds a person's name, address or the like, which is dropped on reading."""
    words = _words_of(name)
    if name_key(name) in _PERSONAL or re.fullmatch(
        r"(patient|pt|first|last|full)(name|address)", name_key(name)
    ):
        return True
    return bool(words & _PERSONAL) and not words & (_IMPERSONAL | _DIAGNOSES | _PROCEDURES)


def is_administrative(name: str) -> bool:
    """Whether a column is about the ward, the bed or the doctor, however like prose or codes it looks."""
    words = _words_of(name)
    return bool(words & _ADMINISTRATIVE) and not words & (_NOTE | _TEXT | _DIAGNOSES)


def names_a_section(name: str) -> bool:
    """Looser than `role_of`, and so only for a row that is known to be the header."""
    return bool(_words_of(name) & (_NOTE | _TEXT | _DIAGNOSES))


def names_a_remark(name: str) -> bool:
    """Whether a column beside codes is about their coding."""
    return bool(_words_of(name) & _REMARK)


def names_a_cover(title: str) -> bool:
    """Whether a sheet is about its workbook. `Cover page` is, and `Weekend cover` is not."""
    words = _words_of(title) - _ABOUT_A_SHEET
    return name_key(title) in _COVER or (bool(words) and words <= _COVER)


def names_a_chart(name: str) -> bool:
    return bool(_words_of(name) & (_CHART | _DOCUMENT))


@lru_cache(maxsize=1024)
def _role_of(name: str) -> Role | None:
    key = name_key(name)
    if key in _LAYOUT or key in UNDERLYING_CAUSES or line_column(key):
        return Role.LAYOUT
    if key.endswith("id") and key[:-2] in _KNOWN:
        name = f"{key[:-2]} id"
    words = _words_of(name) - _FILLER
    if not words or not words <= _KNOWN:
        return None
    if words & _NUMBER or (words & _CODES and words & (_DOCUMENT | _STAY | _PATIENT | _CHART)):
        if words & (_DIAGNOSES | _PROCEDURES):
            return None
        return Role.PATIENT if words & (_PATIENT | _CHART) else Role.STAY if words & _STAY else Role.ID
    # A column that is called only `Patient` may hold a number or a name.
    return next((role for role, vocabulary in _VOCABULARIES.items() if words & vocabulary), Role.PATIENT)


def _words_of(name: str) -> set[str]:
    spaced = name if name_key(name) in _KNOWN else re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name[:200])
    return set(re.findall(r"[^\W\d_]+", fold(spaced)))


def names_the_principal(name: str) -> bool:
    return any(word in fold(name) for word in ("princip", "primary", "main diag", "fodiag", fold("основн")))
