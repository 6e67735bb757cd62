"""Checks a Web Bot Auth signature with an independent library."""

import json
import subprocess
import sys
from base64 import urlsafe_b64decode
from functools import cache
from types import SimpleNamespace

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from http_message_signatures import HTTPMessageVerifier, HTTPSignatureKeyResolver, algorithms


class Directory(HTTPSignatureKeyResolver):
    """What `doorsign key directory` publishes."""

    def __init__(self, key):
        line = [sys.executable, "-m", "doorsign", "key", "directory", key]
        self.keys = json.loads(subprocess.run(line, capture_output=True, check=True).stdout)["keys"]

    def resolve_public_key(self, key_id):
        (found,) = [key["x"] for key in self.keys if key["kid"] == key_id]
        return Ed25519PublicKey.from_public_bytes(urlsafe_b64decode(found + "="))


directory = cache(Directory)


def verify(headers, key):
    """The signature's nonce, if it holds for the request's host."""
    assert all(len(headers.get_all(f"Signature{end}", [])) == 1 for end in ["", "-Input", "-Agent"])
    request = SimpleNamespace(method="GET", url=f"http://{headers['Host']}/", headers=dict(headers))
    verifier = HTTPMessageVerifier(
        signature_algorithm=algorithms.ED25519, key_resolver=directory(key)
    )
    (result,) = verifier.verify(request)
    assert list(result.covered_components) == [
        '"@authority"',
        '"signature-agent"',
        '"@signature-params"',
    ]
    assert result.covered_components['"signature-agent"'] == '"https://bot.example"'
    assert result.parameters["tag"] == "web-bot-auth"
    assert result.parameters["expires"] - result.parameters["created"] == 60
    return result.parameters["nonce"]
