"""A private authority, and a certificate that it has signed."""

import subprocess


def make_certificate(folder, alternative_name):
    """Returns the paths of the authority, the certificate and its key."""

    def request(name, *flags):
        files = ["-out", folder / f"{name}.pem", "-keyout", folder / f"{name}.key"]
        key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-noenc"]
        command = ["openssl", "req", "-x509", "-subj", f"/CN={name}", *key, *files, *flags]
        subprocess.run(command, check=True, capture_output=True)

    request("authority", "-addext", "keyUsage=keyCertSign")
    signed = ["-CA", folder / "authority.pem", "-CAkey", folder / "authority.key"]
    request(
        "hub",
        *signed,
        "-addext",
        f"subjectAltName={alternative_name}",
        "-addext",
        "basicConstraints=CA:FALSE",
    )
    return folder / "authority.pem", folder / "hub.pem", folder / "hub.key"
