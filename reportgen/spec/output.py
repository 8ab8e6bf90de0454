"""The `document`, `report` and `email` keys."""

import re
from datetime import date
from typing import Annotated, Literal, Self, get_args

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from reportgen.spec.fields import Mistake, OneOrMany, Section, Text, refuse_repeats

Format = Literal["html", "pdf", "summary", "qmd", "docx", "xlsx", "equation", "json"]
Part = Literal["diagnostic_accuracy", "equation", "participants", "recalibration", "sample_size"]
Engine = Literal["weasyprint", "quarto"]
FORMATS: tuple[str, ...] = get_args(Format)
SECTIONS = (
    *("summary", "scope", "data", "models", "discrimination", "characteristics", "cutoffs", "decision"),
    *(
        "calibration",
        "migration",
        "monitoring",
        "stability",
        "segments",
        "robustness",
        "checks",
        "appendix",
        "framework",
    ),
)


def _colour(colour: str) -> str:
    if not re.fullmatch("#[0-9a-fA-F]{6}", colour):
        raise Mistake(f"write a colour in quotes, like \"#1f4e79\", not '{colour}'.")
    return colour


def ascii_domain(domain: str) -> str:
    """By IDNA 2008. Python's own codec follows IDNA 2003, which takes straße.de for strasse.de."""
    if domain.isascii():
        return domain
    import idna

    try:
        return idna.encode(domain, uts46=True).decode()
    except idna.IDNAError:
        raise Mistake(f"'{domain}' is not a valid domain name.") from None


def name_and_mailbox(address: str) -> tuple[str, str]:
    """The standard parser takes a bracket or a lone quote in the name for syntax, and loses the mailbox."""
    label = r"[-0-9A-Z_a-z\xa1-\U0010ffff]+"
    mailbox = rf"[\w.!#$%&'*+/=?^`{{|}}~-]+@{label}(?:\.{label})*"
    if not (found := re.fullmatch(rf"({mailbox})|([^<>@\x00-\x1f]*)<({mailbox})>", address)):
        raise Mistake(f"{address!r} is not one email address.")
    user, domain = (found[1] or found[3]).split("@")
    return (found[2] or "").strip(' "'), f"{user}@{ascii_domain(domain)}"


def _address(address: str) -> str:
    name_and_mailbox(address)
    return address


def _host(host: str) -> str:
    try:
        ascii_domain(host).encode("idna")
    except UnicodeError:
        raise Mistake(f"'{host}' is not a valid host name.") from None
    return host


Colour = Annotated[str, AfterValidator(_colour)]
Address = Annotated[str, AfterValidator(_address)]
Paragraphs = Annotated[
    Text,
    BeforeValidator(
        lambda text: "\n\n".join(map(str, text)) if isinstance(text, list) else text,
        json_schema_input_type=str | list[str],
    ),
]


class RegisterEntry(Section):
    """A finding of the validator's own."""

    id: Text = Field(min_length=1, max_length=30, description="Ties the entry to earlier runs.")
    text: Text = Field(min_length=1, max_length=2000)
    severity: Literal["high", "medium", "low"] = "medium"
    owner: Text | None = None
    due: date | None = None
    status: Literal["open", "closed"] = "open"


class DocumentSpec(Section):
    model_id: Text | None = None
    owner: Text | None = None
    validator: Text | None = None
    purpose: Paragraphs | None = None
    opinion: Paragraphs | None = Field(None, description="The validator's conclusion. It opens the report.")
    findings: Annotated[list[RegisterEntry], OneOrMany] = Field([], max_length=200)
    limitations: Paragraphs | None = None
    text: dict[str, Paragraphs] = Field({}, description="The author's own text, by section.")
    framework: Literal["sr-26-2", "ecb-pd", "eu-ai-act", "tripod-ai"] | None = None

    @model_validator(mode="after")
    def _ids_differ(self) -> Self:
        refuse_repeats([entry.id for entry in self.findings], "findings")
        return self


class Colours(Section):
    accent: Colour | None = Field(None, description="Headings and rules.")
    models: list[Colour] = Field([], description="One for each model, in the spec's order.")


class ReportSpec(Section):
    formats: Annotated[list[Format], OneOrMany] = ["html", "pdf", "summary"]
    engine: Engine = "weasyprint"
    sections: list[str] = Field(list(SECTIONS), min_length=1, description="Which sections, in which order.")
    include: Annotated[list[Part], OneOrMany] = Field([], description="Parts that the clinical preset has anyway.")
    logo: Text | None = Field(None, description="A PNG, JPEG or SVG file.")
    colours: Colours = Field(default_factory=Colours)
    paper: Annotated[Literal["a4", "letter"], BeforeValidator(lambda paper: str(paper).lower())] = "a4"
    confidentiality: Text | None = Field(None, max_length=200, description="A line for the foot of every page.")
    templates: Text | None = Field(None, description="A folder whose files override the packaged templates.")
    reference_docx: Text | None = Field(None, description="A Word file whose styles report.docx takes.")
    predictions: bool = Field(False, description="Also write each row's scores to predictions.csv.")

    @model_validator(mode="after")
    def _no_repeats(self) -> Self:
        refuse_repeats(self.sections, "sections")
        return self


class EmailSpec(Section):
    to: Annotated[list[Address], OneOrMany] = Field(min_length=1)
    cc: Annotated[list[Address], OneOrMany] = []
    sender: Address = Field(alias="from")
    host: Annotated[Text, AfterValidator(_host)]
    port: int | None = Field(None, ge=1, le=65535, description="Left out: 587, 465 or 25, by security.")
    security: Literal["starttls", "tls", "none"] = "starttls"
    ca_file: Text | None = Field(None, description="Certificates to trust, where not the system's.")
    username: Text | None = None
    password_env: Text = Field("REPORTGEN_SMTP_PASSWORD", description="The variable that holds the password.")
    token_env: Text | None = Field(None, description="The variable that holds an OAuth 2 token, to log in by XOAUTH2.")
    when: Literal["always", "warn", "fail"] = Field("always", description="The mildest verdict that is mailed.")
    attach_report: bool = Field(False, description="Attach report.pdf as well as summary.pdf.")

    @model_validator(mode="after")
    def _keeps_password_safe(self) -> Self:
        if not self.password_env.isidentifier():
            raise Mistake("give the name of an environment variable here, never the password.", "password_env")
        if self.token_env is not None and not self.token_env.isidentifier():
            raise Mistake("give the name of an environment variable here, never the token.", "token_env")
        if self.token_env and not self.username:
            raise Mistake("a token needs username, the mailbox that it is for.", "token_env")
        if self.username and self.security == "none":
            raise Mistake("a login without TLS would expose the password or token. Use starttls or tls.", "security")
        return self
