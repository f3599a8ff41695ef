"""Schemathesis, with requests made from the API's own document."""

import os
import subprocess
import sys
from pathlib import Path

from tests.helpers import PATIENCE_S

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
EXAMPLES = os.environ.get("SIDECAR_TESTS_EXAMPLES", "12")


def test_no_request_causes_a_server_error_and_every_answer_fits_the_document(sidecar, repo, tmp_path):
    repo.commit("Start", {"src/price.py": "CENTS = 100\n"})
    memory = sidecar.call("record", text="Prices in src/price.py are integer cents")["id"]
    sidecar.call("capture", conversation="one", steps=[{"type": "prompt", "text": "How are prices kept?"}])
    served = sidecar.call("view")
    # A made-up `project` could name any folder of this machine.
    (tmp_path / "hooks.py").write_text(f"""
import schemathesis

@schemathesis.hook
def before_call(context, case, kwargs):
    for place in (case.query, case.body):
        if isinstance(place, dict):
            place.pop("project", None)
    if case.path == "/api/v1/memories/{{id}}" and case.method == "PATCH":
        case.path_parameters["id"] = {memory!r}
""")
    done = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{served['api']}/openapi.json"),
            *("--header", f"Authorization: Bearer {served['token']}", "--checks", CHECKS),
            *("--exclude-operation-id", "events", "--phases", "fuzzing", "--max-examples", EXAMPLES),
            *("--seed", "1", "--generation-database", "none", "--no-color"),
        ],
        cwd=tmp_path,
        env=os.environ | {"SCHEMATHESIS_HOOKS": "hooks", "NO_PROXY": "127.0.0.1"},
        capture_output=True,
        text=True,
        timeout=PATIENCE_S * int(EXAMPLES),
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Traceback" not in Path(sidecar.home.log).read_text()
