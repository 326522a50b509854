"""A certificate for the mailbox, which the sandbox's commands trust besides those they trusted before."""

import hashlib
import ssl
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock


class MailCertificate:
    """One for all of a run's sandboxes. Its authority's key is never stored, so that can sign no other."""

    def __init__(self, folder: Path) -> None:
        self.public = folder / "public"
        """The folder that commands must be able to read."""
        self._authority, self._own = self.public / "authority.pem", folder / "mailbox.pem"
        self._lock = FileLock(folder / "lock")
        folder.mkdir(exist_ok=True)
        with self._lock:
            if not self._authority.exists():
                self._make()

    def for_a_server(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self._own)
        return context

    def variables(self, given: Mapping[str, str]) -> dict[str, str]:
        """For OpenSSL, Go and Node. Each names one file, so what it named before is copied into that."""
        earlier = {
            "SSL_CERT_FILE": given.get("SSL_CERT_FILE") or ssl.get_default_verify_paths().cafile,
            "NODE_EXTRA_CA_CERTS": given.get("NODE_EXTRA_CA_CERTS"),
        }
        return {name: str(self._added_to(file)) for name, file in earlier.items()}

    def _added_to(self, file: str | None) -> Path:
        earlier = Path(file).read_bytes() if file and Path(file).is_file() else b""
        bundle = self.public / f"{hashlib.sha256(earlier).hexdigest()[:16]}.pem"
        with self._lock:
            if not bundle.exists():
                bundle.write_bytes(earlier + b"\n" + self._authority.read_bytes())
        return bundle

    def _make(self) -> None:
        import trustme  # It is slow to load, and few apps need it.

        authority = trustme.CA(organization_name="qaloop")
        own = authority.issue_cert("localhost", "127.0.0.1", "::1")
        self._own.touch(0o600)
        self._own.write_bytes(own.private_key_and_cert_chain_pem.bytes())
        self.public.mkdir(exist_ok=True)
        self._authority.write_bytes(authority.cert_pem.bytes())
