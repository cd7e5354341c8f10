"""Reading users' files: text, and Python with the helpers that it imports."""

from reroll.files.functions import import_for, modules_imported_by
from reroll.files.owners import describe_failure, is_our_own, is_users
from reroll.files.scripts import Script, run_file, run_module
from reroll.files.text import (
    MAX_FILE_BYTES,
    check_legible,
    decode_source,
    decode_text,
    label,
    read_bytes,
    read_limited,
    read_text,
)

__all__ = [
    "MAX_FILE_BYTES", "Script", "check_legible", "decode_source", "decode_text", "describe_failure", "import_for",
    "is_our_own", "is_users", "label", "modules_imported_by", "read_bytes", "read_limited", "read_text", "run_file",
    "run_module",
]  # fmt: skip
