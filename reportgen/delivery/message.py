"""Build a message."""

from collections.abc import Mapping
from email import policy, utils
from email.headerregistry import Address
from email.message import EmailMessage

from reportgen.spec.output import EmailSpec, name_and_mailbox


def build_message(
    spec: EmailSpec,
    subject: str,
    text: str,
    html: str | None = None,
    images: Mapping[str, bytes] | None = None,
    pdfs: Mapping[str, bytes] | None = None,
) -> EmailMessage:
    # In 7 bits, which every server carries. A subject that looks like an encoded word must not be decoded.
    message = EmailMessage(policy.SMTP.clone(cte_type="7bit"))
    message["Subject"] = " ".join(subject.split()).replace("=?", "=\u2060?")
    for header, addresses in (("From", [spec.sender]), ("To", spec.to), ("Cc", spec.cc)):
        if addresses:
            message[header] = [Address(name, *box.split("@")) for name, box in map(name_and_mailbox, addresses)]
    message["Date"] = utils.formatdate(usegmt=True)
    message["Message-ID"] = utils.make_msgid(domain=name_and_mailbox(spec.sender)[1].rpartition("@")[2])
    message["Auto-Submitted"] = "auto-generated"
    message.set_content(text)
    if html:
        message.add_alternative(html, subtype="html")
        *_, page = message.iter_parts()
        assert isinstance(page, EmailMessage)
        for name, image in (images or {}).items():
            page.add_related(image, "image", "png", cid=f"<{name}>", disposition="inline")
    for name, data in (pdfs or {}).items():
        message.add_attachment(data, "application", "pdf", filename=name)
    return message
