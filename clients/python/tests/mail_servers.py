"""Dovecot for IMAP and aiosmtpd for SMTP, both with TLS and a password."""

import grp
import os
import pwd
import shutil
import ssl
from email import message_from_bytes, policy

import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from support import Program, free_port

SHOP, PASSWORD = "help@shop.example", "mail-password"


class Certificates:
    def __init__(self, folder):
        self.authority, self.pair = folder / "authority.pem", folder / "server.pem"
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.authority)
        authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(self.pair)


class Dovecot(Program):
    def __init__(self, folder, certificates):
        self.port, self.tls_port = free_port(), free_port()
        # It will not keep mail as root.
        is_root = os.getuid() == 0
        user = pwd.getpwnam("nobody") if is_root else pwd.getpwuid(os.getuid())
        (folder / "mail").mkdir()
        os.chown(folder / "mail", user.pw_uid, user.pw_gid)
        folder.chmod(0o755)
        (folder / "dovecot.conf").write_text(f"""
            base_dir = {folder}/run
            state_dir = {folder}/state
            log_path = {folder}/dovecot.log
            protocols = imap
            listen = 127.0.0.1
            ssl_cert = <{certificates.pair}
            ssl_key = <{certificates.pair}
            auth_failure_delay = 0
            mail_location = maildir:~/Maildir
            mail_fsync = never
            first_valid_uid = 1
            default_login_user = {user.pw_name}
            default_internal_user = {user.pw_name}
            default_internal_group = {grp.getgrgid(user.pw_gid).gr_name}
            passdb {{
                driver = static
                args = password={PASSWORD}
            }}
            userdb {{
                driver = static
                args = uid={user.pw_uid} gid={user.pw_gid} home={folder}/mail
            }}
            service anvil {{
                chroot =
            }}
            service imap-login {{
                chroot =
                inet_listener imap {{
                    port = {self.port}
                }}
                inet_listener imaps {{
                    port = {self.tls_port}
                }}
            }}
        """)
        dovecot = shutil.which("dovecot", path=f"{os.environ['PATH']}:/usr/sbin")
        assert dovecot, "Dovecot is missing; `.ci/python-client install` installs it"
        super().__init__(folder, [dovecot, "-F", "-c", folder / "dovecot.conf"], {}, "starting up")


class Submission:
    """Takes the shop's mail, and keeps it."""

    def __init__(self, certificates):
        self.taken, self.mishaps, self.port = [], [], free_port()
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        context.load_cert_chain(certificates.pair)
        self.controller = Controller(
            self,
            hostname="127.0.0.1",
            port=self.port,
            server_hostname="mx.shop.example",
            ready_timeout=60,
            tls_context=context,
            require_starttls=True,
            auth_required=True,
            authenticator=lambda *given: AuthResult(success=given[-1].password == PASSWORD.encode(), handled=False),
        )

    async def handle_DATA(self, server, session, envelope):
        mishap = self.mishaps.pop(0) if self.mishaps else None
        if mishap is not None and mishap != "no answer":
            return mishap
        self.taken.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        if mishap == "no answer":
            server.transport.abort()
        return "250 OK"

    def __enter__(self):
        self.controller.start()
        return self

    def __exit__(self, *_):
        self.controller.stop()
