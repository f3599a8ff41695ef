"""The Emacs package, in batch mode, with ruff's errors from Eglot, plain Flymake and Flycheck."""

import json
import shutil
import subprocess

import pytest

from tests.editors.support import (
    CLIENTS,
    FIX_TITLE,
    HINT,
    environment,
    require,
    require_program,
    write_sources,
)

PRELUDE = """;;; -*- lexical-binding: t; coding: utf-8; -*-
(package-initialize)
(require 'sidecar)
(require 'python)
(setq make-backup-files nil create-lockfiles nil python-indent-guess-indent-offset nil)
(global-sidecar-mode)

(defvar root default-directory)
(defvar seen nil)
(defun see (key value) (push (cons key value) seen))
(defun visit (name) (find-file (expand-file-name name root)))
(defun wait (condition)
  (with-timeout (60 (error "Waited in vain for %S" condition))
    (while (not (funcall condition)) (accept-process-output nil 0.02))))
(defun hints ()
  (seq-filter (lambda (one) (eq (flymake-diagnostic-backend one) 'sidecar-flymake)) (flymake-diagnostics)))
(defun errors ()
  (+ (seq-count (lambda (one) (string-search "Undefined" (flymake-diagnostic-text one)))
                (seq-difference (flymake-diagnostics) (hints) #'eq))
     (length (bound-and-true-p flycheck-current-errors))))
(defun page () (prog1 (with-current-buffer "*sidecar*" (buffer-substring-no-properties 1 (point-max)))
                 (kill-buffer "*sidecar*")))
"""
# Batch mode is never idle, so `check` does what each checker's idle timer would.
CHECKERS = {
    "eglot": """
        (require 'eglot)
        (setq eglot-sync-connect 60 eglot-server-programs '((python-mode "ruff" "server")))
        (defun start () (unless (eglot-current-server) (apply #'eglot (eglot--guess-contact))))
        (defun check () (eglot--signal-textDocument/didChange) (flymake-start))
    """,
    "flymake": """
        (setq python-flymake-command
              '("ruff" "check" "-q" "--output-format=concise" "--stdin-filename=stdin" "-"))
        (defun start () (flymake-mode))
        (defun check () (flymake-start))
    """,
    "flycheck": """
        (require 'flycheck)
        (flycheck-define-checker ruff "Ruff."
          :command ("ruff" "check" "-q" "--output-format=concise" "--stdin-filename=stdin" "-")
          :standard-input t
          :error-patterns
          ((error line-start "stdin:" line ":" column ": " (id (+ alnum)) " " (message) line-end))
          :modes python-mode)
        (setq flycheck-checkers '(ruff) flycheck-check-syntax-automatically nil)
        (defun start ()
          (remove-hook 'flymake-diagnostic-functions 'python-flymake t) (flymake-mode) (flycheck-mode))
        (defun check () (flycheck-buffer) (flymake-start))
    """,
}
TITLES = {
    "eglot": FIX_TITLE,
    "flymake": "Fixed in report.py: F821 Undefined name `json` (python-flymake)",
    "flycheck": "Fixed in report.py: Undefined name `json` (ruff F821)",
}


def batch(*arguments, **options):
    return subprocess.run(["emacs", "--batch", *arguments], capture_output=True, encoding="utf-8", **options)


@pytest.fixture
def package(tmp_path):
    require_program("emacs")
    return shutil.copytree(CLIENTS / "emacs", tmp_path / "package")


@pytest.fixture
def emacs(package, sidecar, repo, tmp_path):
    """Runs Lisp with the package loaded, and returns what it gave to `see`."""
    write_sources(repo)

    def run(lisp):
        script = tmp_path / "script.el"
        script.write_text(f"{PRELUDE}{lisp}\n(princ (json-encode seen))", "utf-8")
        result = batch("-L", package, "-l", script, cwd=repo.path, env=environment(sidecar))
        assert result.returncode == 0 and "sidecar: (" not in result.stderr, result.stderr
        return json.loads(result.stdout)

    return run


@pytest.mark.parametrize("checker", CHECKERS)
def test_a_fix_comes_back_as_a_hint_with_its_diff(emacs, sidecar, checker):
    require(batch("--eval", f"(progn (package-initialize) (require '{checker}))").returncode == 0, checker)
    seen = emacs(
        CHECKERS[checker]
        + """
        (visit "report.py") (start) (check)
        (wait (lambda () (= (errors) 1)))
        (insert "import json\\n\\n")
        (save-buffer) (check)
        (wait (lambda () (= (errors) 0)))

        (visit "données 1/paths.py") (start) (check)
        (wait #'hints)
        (see 'hints (vconcat (mapcar #'flymake-diagnostic-text (hints))))
        (let ((hint (car (hints))))
          (see 'marked (buffer-substring (flymake-diagnostic-beg hint) (flymake-diagnostic-end hint))))
        (forward-line)
        (sidecar-show-fix)
        (see 'page (page))

        (visit "données 1/paths.py")
        (goto-char (point-min))
        (insert "import os\\n\\n") (check)
        (wait (lambda () (and (= (errors) 0) (not (hints)))))
        """
    )
    [hint] = seen["hints"]
    assert hint.startswith(HINT)
    assert seen["marked"] == "os"
    assert "+import json" in seen["page"]
    assert [fix["title"] for fix in sidecar.memories(kind="fix")] == [TITLES[checker]]


def test_the_commands(emacs, sidecar, repo):
    seen = emacs("""
        (setq completing-read-function (lambda (_ table &rest _) (car (all-completions "" table))))
        (visit "données 1/paths.py")
        (see 'nothing (condition-case problem (sidecar-file) (user-error (cadr problem))))
        (see 'refused (condition-case problem (sidecar-remember "") (user-error (cadr problem))))
        (see 'kept (sidecar-remember "Retries stop at three, 100%s" 1 11))
        (save-current-buffer (sidecar-search "retries"))
        (see 'searched (page))
        (save-current-buffer (sidecar-file))
        (see 'listed (page))
        (sidecar-pause)
        (see 'paused (sidecar-status))
        (sidecar-resume)
        (delete-process (get-process "sidecar"))
        (see 'resumed (sidecar-status))
    """)
    assert seen["nothing"].startswith("No memories found.")
    assert "the text is empty" in seen["refused"]
    assert seen["kept"].startswith("Remembered: Retries stop at three, 100%s")
    assert "```py\nLIMIT = 3\n```" in seen["searched"] and seen["searched"] == seen["listed"]
    assert seen["paused"].startswith(f"Memories in {repo.path}: 1. Capture is paused.")
    assert "Capture is on." in seen["resumed"]
    assert sidecar.memories()[0]["files"] == ["données 1/paths.py"]


def test_a_file_that_is_not_text_is_saved_and_left_alone(emacs, sidecar, repo):
    (repo.path / "odd.py").write_bytes(b"x = '\xff\x81'\n")
    emacs("""
        (let ((coding-system-for-read 'utf-8)) (visit "odd.py"))
        (insert "# Odd\\n")
        (let ((coding-system-for-write 'utf-8)) (save-buffer))
        (sidecar-status)
    """)
    assert (repo.path / "odd.py").read_bytes() == b"# Odd\nx = '\xff\x81'\n"
    assert sidecar.settle()["project"]["events"] == 0


def test_it_compiles_and_passes_checkdoc_without_a_warning(package):
    files = sorted(package.glob("*.el"))
    compiled = batch("-Q", "-L", package, "-f", "batch-byte-compile", *files)
    checked = batch("-Q", "--eval", "(mapc #'checkdoc-file command-line-args-left)", *files)
    assert (compiled.returncode, compiled.stderr, checked.returncode, checked.stderr) == (0, "", 0, "")
