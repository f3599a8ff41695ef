import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.client.shell import commands_in, hides_status

LINES = {
    "": [],
    "npm install": ["npm install"],
    "cd web&&npm i||echo no;ls|wc -l&pwd\ndate": ["cd web", "npm i", "echo no", "ls", "wc -l", "pwd", "date"],
    "a &&\n  b \\\n  c\r\nd": ["a", "b c", "d"],
    "(cd web; make) && { ls; }": ["cd web", "make", "ls"],
    'echo "at $(date -u) or `pwd`"': ["date -u", "pwd", "echo 'at $(…) or $(…)'"],
    "diff <(ls a) <(ls b)": ["ls a", "ls b", "diff $(…) $(…)"],
    'echo \'$(npm i)\' "a; npm i" b\\;c "\\$(d)"': ["echo '$(npm i)' 'a; npm i' 'b;c' '$(d)'"],
    "echo $'it\\'s; npm i' ''": ["echo \"it's; npm i\" ''"],
    "make >out 2>&1 <in &>>all -j 2 2> err": ["make -j 2"],
    ">out make |& tee log": ["make", "tee log"],
    "ls a#b # && npm i\npwd": ["ls a#b", "pwd"],
    "cat <<EOF >notes && ls\nnpm i\nEOF\npwd": ["cat", "ls", "pwd"],
    "cat <<-'A' <<B\n\tnpm i\n\tA\nyarn\nB\npwd": ["cat", "pwd"],
    "git commit -m \"$(cat <<'EOF'\nDon't run (npm\nEOF\n)\" && ls": ["cat", "git commit -m $(…)", "ls"],
    "cat <<< 'npm i'\npwd": ["cat", "pwd"],
    "CI=1 A='b c' make X=1": ["make X=1"],
    "tools=(npm yarn); v=$(node -v)": ["node -v"],
    "echo $((1<<2)) ${a:-x;y}; ((n<<=1))\npwd": ["echo '$((1<<2))' ${a:-x;y}", "pwd"],
    "if ! make; then ls; else pwd; fi": ["make", "ls", "pwd"],
    "for tool in npm yarn; do which $tool; done": ["which $tool"],
    "case $a in npm|yarn) ls;;\n (pip) pwd;;\nesac; date": ["ls", "pwd", "date"],
    "[[ $a == x || npm < $b ]] && ls": ["[[ $a == x npm $b ]]", "ls"],
    "npm() { pnpm $@; }": ["pnpm $@"],
    "sudo -u app env -i A=1 timeout -k 5 60 nice -n 3 nohup /usr/bin/npm i": ["/usr/bin/npm i"],
    "ls | xargs -n 1 -I {} rm {}": ["ls", "rm {}"],
    "time command npm i; \\npm i": ["npm i", "npm i"],
    "command -v npm; env": ["command -v npm", "env"],
    "bash -lc 'cd web && sh -c \"npm i\"'": ["cd web", "npm i"],
    "bash -euo pipefail -c make; bash build.sh -c x": ["make", "bash build.sh -c x"],
    "eval 'npm i'; cmd /c npm i; pwsh -NoProfile -Command 'ls; pwd'": ["npm i", "npm i", "ls", "pwd"],
    "& C:\\node\\npm.cmd i": ["'C:\\node\\npm.cmd' i"],
    "echo 'open; npm i": ["echo 'open; npm i'"],
    'echo "$(ls': ["ls", "echo $(…)"],
}


@pytest.mark.parametrize("line", LINES)
def test_the_commands_of_a_line(line):
    assert commands_in(line) == [shlex.split(command) for command in LINES[line]]


@given(st.lists(st.text().filter(lambda word: "\r" not in word), max_size=5))
def test_quoted_words_are_only_ever_arguments(words):
    assert commands_in(shlex.join(["echo", *words])) == [["echo", *words]]


@given(st.lists(st.sampled_from([*"'\"`$\\(){}<>&|;#\n a=", "<<", "case a in ", "[[ ", "sh -c ", "sudo "])))
def test_any_line_can_be_read(pieces):
    line = "".join(pieces)
    assert all(commands_in(line))
    assert hides_status(line) in (True, False)


@pytest.mark.parametrize("opener", ["(", "$(", '"$(', "sudo ", "A=1 ", "if "])
def test_nesting_has_no_limit(opener):
    assert ["make"] in commands_in(f"{opener} " * 5000 + "make")


@pytest.mark.parametrize(
    "line",
    [
        "pytest | tail",
        "pytest 2>&1 |& tee log",
        "make || true",
        "make && echo ok || echo failed",
        "pytest; echo done",
        "pytest\necho done",
        "pytest &",
        "! pytest",
        "if pytest; then echo ok; fi",
        "for n in 1 2; do pytest; done",
        "echo $(pytest)",
        "(cd x && pytest) | head",
        "bash -c 'pytest | tail'",
        "bash -c pytest | tail",
    ],
)
def test_a_line_that_hides_its_status(line):
    assert hides_status(line)


@pytest.mark.parametrize(
    "line",
    [
        "",
        "cd x && pytest 2>&1",
        "cd x; source env/bin/activate\npytest;\n",
        "cd x || exit 1; pytest",
        "make &&\n make test &>log",
        "pytest -k 'a | b; c'",
        "pytest $(git ls-files | grep test)",
        "yes | make",
        "(cd x; pytest)",
        "{ pytest; }",
        "make || exit 1",
        "set -euo pipefail; make | tee log; make test",
        "python - <<EOF\nprint(1); print(2)\nEOF",
        "bash -c 'cd x; pytest'",
    ],
)
def test_a_line_that_shows_its_status(line):
    assert not hides_status(line)
