"""Against real IMAP and SMTP servers."""

import itertools
import json
import ssl
import subprocess
import tempfile
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from pathlib import Path
from types import SimpleNamespace

import pytest
from imapclient import IMAPClient
from mail_servers import PASSWORD, SHOP, Certificates, Dovecot, Submission
from support import Channels, eventually

numbers = itertools.count(1)
FOLDER = "Help"


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mail")
    certificates = Certificates(folder)
    # Dovecot's own user cannot enter pytest's folders.
    with (
        tempfile.TemporaryDirectory() as spool,
        Dovecot(Path(spool), certificates) as dovecot,
        Submission(certificates) as smtp,
    ):
        context = ssl.create_default_context(cafile=certificates.authority)
        imap = IMAPClient("127.0.0.1", dovecot.tls_port, ssl_context=context)
        imap.login(SHOP, PASSWORD)
        imap.create_folder(FOLDER)
        office = SimpleNamespace(imap=imap, smtp=smtp, dovecot=dovecot)
        office.earlier = Correspondent(office)
        imap.append(FOLDER, office.earlier.mail("paint"), msg_time=datetime.now(UTC) - timedelta(hours=1))
        variables = {
            "MAIL_ADDRESS": f"The Shop <{SHOP}>",
            "MAIL_PASSWORD": PASSWORD,
            "MAIL_IMAP_URL": f"imaps://127.0.0.1:{dovecot.tls_port}",
            "MAIL_SMTP_URL": f"smtp://127.0.0.1:{smtp.port}",
            "MAIL_AUTHSERV_ID": "mx.shop.example",
            "MAIL_FOLDER": FOLDER,
            "MAIL_POLL_SECONDS": "0.03",
            "SSL_CERT_FILE": str(certificates.authority),
        }
        office.channels = Channels(folder, ["email"], variables)
        with office.channels.worker, office.channels:
            yield office
        imap.logout()


def text_of(mail):
    return mail.get_content().replace("\r\n", "\n").strip()


class Correspondent:
    def __init__(self, office):
        self.office, self.address = office, f"user{next(numbers)}@example.com"

    @property
    def inbox(self):
        return [mail for recipients, mail in self.office.smtp.taken if recipients == [self.address]]

    def mail(self, text, to=None, subtype="plain", **headers):
        """As the shop's server would have stored it."""
        body = EmailMessage()
        body.set_content(text, subtype=subtype)
        usual = {
            "Authentication_Results": "mx.shop.example;\r\n dkim=none; dmarc=pass (p=NONE) header.from=example.com",
            "From": f"Ana <{self.address}>",
            "Message_ID": f"<{next(numbers)}@example.com>",
            "Subject": to["Subject"] if to else "",
        }
        if to is not None:
            usual |= {"In_Reply_To": to["Message-ID"], "References": f"{to['References']} {to['Message-ID']}"}
        lines = [f"{name.replace('_', '-')}: {value}\r\n" for name, value in (usual | headers).items() if value]
        return "".join(lines).encode() + body.as_bytes()

    def post(self, *mails):
        known, office = len(self.inbox), self.office
        for mail in mails:
            office.imap.append(FOLDER, mail)
        status = office.imap.folder_status(FOLDER, ["UIDVALIDITY", "UIDNEXT"])

        def is_read():
            place = json.loads(office.channels.sql("select value from bookmarks")[0][0])
            return (place["validity"], place["uid"] + 1) == (status[b"UIDVALIDITY"], status[b"UIDNEXT"])

        eventually(is_read)
        office.channels.settle()
        return self.inbox[known:]

    def write(self, text, to=None, **headers):
        (reply,) = self.post(self.mail(text, to, **headers))
        return reply


@pytest.fixture
def ana(office):
    return Correspondent(office)


def quoted(mail, attribution="On Mon, Dec 28, 2026 at 9:14 AM The Shop <\nhelp@shop.example> wrote:"):
    return f"\n\n{attribution}\n\n" + "".join(f"> {line}\n" for line in text_of(mail).splitlines())


def test_a_thread_is_a_session(office, ana):
    long_id = f"<{'x' * 150}@example.com>"
    colours = ana.write("", Subject="paint the fence é", Message_ID=long_id)
    assert text_of(colours) == "Which colour?\n\n1. red\n2. green\n3. blue"
    assert (colours["Subject"], dict(colours.raw_items())["In-Reply-To"]) == ("Re: paint the fence é", long_id)
    assert colours["Auto-Submitted"] == "auto-replied"
    question = ana.write("2\n\n-- \nAna" + quoted(colours), colours)
    assert text_of(question) == "Paint it green?"
    assert "Nothing is waiting" in text_of(ana.write("yes"))
    assert text_of(ana.write("Yes" + quoted(question) + "but not today", question)).endswith("Paint it green?")
    second = ana.write("Yes" + quoted(question, "Am 28.12.26 um 09:14 schrieb The Shop:"), question)
    assert text_of(second) == "Painted.\n\nVarnish it too?"

    assert text_of(ana.write("yes", question)) == "Varnish it too?"
    html = (
        "<style>p {}</style><p>Yes,\n please</p><div>On Monday, 9:14, Shop wrote:</div><blockquote>No<br>x</blockquote>"
    )
    assert text_of(ana.write(html, second, subtype="html")) == "Varnished."
    assert office.earlier.inbox == []


def test_outlooks_quote_is_left_out_and_a_verdict_can_have_comments(ana):
    def above(mail):
        header = f"Von: The Shop <{SHOP}>\nGesendet: Montag, 28. Dezember 2026 09:14\nAn: Ana"
        return f"\n\n{'_' * 32}\n{header}\n\n{text_of(mail)}"

    verdict = (
        'mx.shop.example;\r\n dkim=pass header.i=@example.com header.s=20230601 header.b="K/a+9x";\r\n'
        " spf=pass (shop.example: domain of a@example.com designates 192.0.2.1 as permitted sender)"
        " smtp.mailfrom=a@example.com;\r\n dmarc=pass (p=NONE sp=QUARANTINE dis=NONE) header.from=example.com"
    )
    colours = ana.write("paint", Authentication_Results=verdict)
    question = ana.write("3" + above(colours), colours)
    assert text_of(question) == "Paint it blue?"
    assert text_of(ana.write("Yes" + above(question), question)).startswith("Painted.")


def test_a_sign_off_does_not_spoil_a_yes_but_a_postscript_does(ana):
    signature = "\n\nKind regards,\nAna\nAcme Ltd | +44 20 7946 0000\nIf this mail is not for you, do not read it."
    question = ana.write("2\n\nAna", ana.write("paint" + signature))
    for _ in range(2):
        assert "Painted" not in text_of(ana.write("Yes\n\nThanks,\nAna\nPS: only if it is free", question))
    second = ana.write("Hi,\n\nyes, go ahead." + signature, question)
    assert text_of(second).endswith("Painted.\n\nVarnish it too?")
    assert text_of(ana.write("Yes\nBest regards\nAna", second)) == "Varnished."


def test_nobody_else_can_consent_or_read(office, ana):
    ben = Correspondent(office)
    colours = ana.write("paint", Message_ID="<root@example.com>", Cc=ben.address, Reply_To=ben.address)
    question = ana.write("1", colours)
    assert ben.inbox == []
    assert "Nothing is waiting" in text_of(ben.write("yes", question))

    genuine = "mx.shop.example; dmarc=pass header.from=example.com"
    verdicts = [
        "",
        "nonsense;;=",
        "mx.shop.example; dmarc=fail header.from=example.com",
        "mx.shop.example; dkim=pass header.d=other.example; spf=pass smtp.mailfrom=ben@other.example",
        "mx.other.example; dmarc=pass header.from=example.com",
        f"mx.shop.example; none\r\nAuthentication-Results: {genuine}",
    ]
    forged = [ana.mail("yes", question, Authentication_Results=it) for it in verdicts]
    forged += [ana.mail("yes", question, From=f"{ana.address}, {ben.address}")]
    assert ana.post(*forged) == []
    # Even with her From accepted, whoever has not got the question cannot answer it.
    assert text_of(ana.write("yes", In_Reply_To="<root@example.com>")) == "Paint it red?"
    by_dkim = "mx.shop.example; dkim=pass header.i=@example.com header.s=a header.b=Ab/c+"
    assert text_of(ana.write("yes", question, Authentication_Results=by_dkim)).startswith("Painted.")


def test_machines_get_no_answer_and_stay_unread(office, ana):
    question = ana.write("paint")
    marks = [
        {"Auto_Submitted": "auto-replied"},
        {"Precedence": "bulk"},
        {"Return_Path": "<>"},
        {"List_Id": "<news.example.com>"},
        {"X_Auto_Response_Suppress": "All"},
        {"From": "MAILER-DAEMON@example.com"},
        {"From": SHOP, "Authentication_Results": "mx.shop.example; dmarc=pass header.from=shop.example"},
        {"From": '"a@b" <'},
        {"Content_Type": "text/plain; charset=unheard-of"},
    ]
    sent, unread = len(office.smtp.taken), office.imap.folder_status(FOLDER)[b"UNSEEN"]
    ana.post(*(ana.mail("1", question, **it) for it in marks), b"\xff\xfe no mail at all")
    assert len(office.smtp.taken) == sent
    assert text_of(ana.write("1", question)) == "Paint it red?"
    assert office.imap.folder_status(FOLDER)[b"UNSEEN"] == unread + len(marks) + 1


def test_a_responder_that_does_not_say_so_is_cut_off(office, ana):
    ana.write("hello")
    rows = "with recursive n(i) as (select 1 union select i + 1 from n limit 48)"
    insert = "insert into inbox select 'email', 'earlier' || i, ?, unixepoch(), null from n"
    office.channels.sql(f"{rows} {insert}", office.channels.session_of(ana.address))
    assert len(ana.post(ana.mail("hello"), ana.mail("hello"))) == 1


@pytest.mark.parametrize(
    "subject",
    ["=?utf-8?q?a=0D=0ABcc:_x@example.com?=", "=?utf-8?q?=3D=3Futf-8=3Fq=3F=3D0ABcc:=5Fx@example.com=3F=3D?="],
)
def test_a_subject_stays_a_subject(ana, subject):
    reply = ana.write("hello", Subject=subject)
    assert reply["Bcc"] is None and "Bcc:" in reply["Subject"] and reply["Message-ID"]


def test_each_mail_counts_once_and_each_turn_comes_once_across_a_restart(office, ana):
    channels, first = office.channels, ana.mail("parcel")
    assert len(ana.post(first, first)) == 1
    session = channels.session_of(ana.address)
    channels.kill()
    channels.worker.admin.signal(session, "arrived", {"worth": "5"})
    ben = Correspondent(office)
    office.imap.append(FOLDER, ben.mail("paint"))
    channels.variables["MAIL_IMAP_URL"] = f"imap://127.0.0.1:{office.dovecot.port}"
    channels.start()
    eventually(lambda: len(ana.inbox) == 2 and ben.inbox)
    channels.settle()
    ana.write("yes", ana.inbox[1])
    assert [text_of(it) for it in ana.inbox] == ["Send it back.", "Pay out $5.00?", "Paid."]


def test_a_mail_that_may_not_have_gone_goes_again_as_the_same_mail(office, ana):
    office.smtp.mishaps += ["no answer"]
    first, second = ana.post(ana.mail("paint"))
    assert first["Message-ID"] == second["Message-ID"]
    office.smtp.mishaps += ["554 not wanted"]
    assert ana.post(ana.mail("1", first)) == []


def test_a_folder_that_is_made_anew_is_not_answered_again(office, ana):
    answered = ana.mail("paint")
    ana.post(answered)
    office.channels.kill()
    office.imap.delete_folder(FOLDER)
    office.imap.create_folder(FOLDER)
    office.imap.append(FOLDER, office.earlier.mail("paint"), msg_time=datetime.now(UTC) - timedelta(hours=1))
    office.imap.append(FOLDER, answered)
    office.imap.append(FOLDER, ana.mail("pack"))
    office.channels.start()
    ana.post()
    assert [text_of(it).split("\n")[0] for it in ana.inbox] == ["Which colour?", "What goes in?"]
    assert office.earlier.inbox == []


def test_a_server_that_cannot_prove_who_it_is_gets_no_password(office, tmp_path):
    variables = {name: value for name, value in office.channels.variables.items() if name != "SSL_CERT_FILE"}
    ran = subprocess.run(
        office.channels.command, cwd=tmp_path, env=variables, capture_output=True, timeout=60, check=False
    )
    assert ran.returncode == 1 and b"CERTIFICATE_VERIFY_FAILED" in ran.stderr
