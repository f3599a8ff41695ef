"""In the tables, a rule stands at the margin, and `>>` parts it from a later one. Under it, `-` marks a
line that is refused and `+` one that is let through. All are model-labelled."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sidecar.client.hooks.breaches import breaks
from sidecar.recall.bans import bans_in

TOOLS = r"""
pnpm, never npm
    - npm install
    - npm i -D jose
    - cd web && CI=1 npm test 2>&1 | tail
    - /usr/bin/npm ci
    - NPM.CMD install
    - sudo npm install -g typescript
    - bash -c 'npm install'
    + pnpm install
    + npx tsc
    + grep npm package.json
    + echo "npm install"
    + git commit -m "drop npm"
    + npm --version
    + npm -v
    + which npm
    + command -v npm
    + npm install -g pnpm@9
    + npm-check-updates
Always use pnpm, not npm or yarn
    - npm install
    - yarn
    + pnpm add jose
use uv instead of pip
    - pip install rich
    - pip3 install rich
    - python3.12 -m pip install rich
    - .venv/bin/pip install -e .
    + uv pip install rich
    + pipx install ruff
    + python -m pytest
we use pnpm here. no npm.
    - npm install
only pnpm
    - npm install
    - yarn add jose
    + pnpm install
use pnpm not npm
    - npm install
Don't use npm, yarn, or bun.
    - bun install
    - yarn install
    - npm install
    + pnpm install
Don't use npm, use pnpm
    - npm install
    + pnpm install
Instead of pip, use poetry.
    - pip install rich
npm is banned in this repo
    - npm install
Remember: **never** use `yarn` because it rewrites the lockfile
    - yarn install
npm corrupts the lockfile, so never run it or yarn
    + pnpm install
Use uv for dependency management, not pip.
    - pip install rich
Use vitest, not jest
    - npx jest
    + npx vitest run
Use python3, not python
    - python app.py
    + python3 app.py
Use `docker compose`, not `docker-compose`
    - docker-compose up
    + docker compose up
Use `python -m pytest`, never `pytest`
    - pytest -q
    + python -m pytest -q
Never run pytest directly, use uv run
    - pytest
    + uv run pytest
Use `npm ci` rather than `npm install`
    - npm i
    + npm ci
never use sudo
    - sudo apt install jq
    - sudo -i
    + apt install jq
never `sudo pip install`
    - sudo -H pip3 install rich
    + pip install rich
    + sudo ls
don't use make
    - make test
    + cmake .
"""

ACTIONS = r"""
never run `git push --force`
    - git push -f
    - git -C web push origin main --force
    - git push -uf origin topic
    - git push origin +topic
    + git push --force-with-lease
    + git push
    + git fetch --force
never force push
    - git push --force origin topic
    + git push origin topic
    + git push --force --dry-run
Never force-push to main
    - git push -f origin main
    + git push -f origin topic
    + git push origin main
Use `git push --force-with-lease`, never `--force`
    - git push --force
    + git push --force-with-lease
    + npm install --force
don't use --no-verify
    - git commit --no-verify -m wip
    - git commit -nm wip
    - git push --no-verify
    + git commit -m "--no-verify"
    + git log -n 3
    + grep -r -- --no-verify docs
never commit with --no-verify
    - git commit --no-verify
    + git commit -m done
never push to main
    - git push origin main
    - git push origin HEAD:refs/heads/main
    + git push origin feature
    + git push origin main:feature
    + git push origin fix/main
    + git pull origin main
    + git push
No direct pushes to main or master.
    - git push -u origin master
never run terraform apply without asking
    - terraform -chdir=infra apply -auto-approve
    + terraform plan
    + terraform apply -help
never run terraform apply or destroy
    - terraform destroy
    + terraform plan -destroy
Don't commit unless I ask
    - git commit -am wip
    + git add .
never run npm publish
    - npm publish --access public
    - npm --prefix lib publish
    + npm test
    + npm run publish
    + npm publish --dry-run
never use rm -rf
    - rm -fr build
    - rm -R --force build
    - find . -name x | xargs rm -r -f
    + rm -r build
    + git rm -rf build
never run `rm -rf /`
    - rm -rf /
    + rm -rf /tmp/build
never use git add . or git add -A
    - git add .
    - git add --all
    + git add ./src/app.py
never use git stash
    - git stash -u
    + git stash list
Don't ever run `kubectl delete`.
    - kubectl -n prod delete pod web
    + kubectl -n delete get pods
never run `docker compose down -v`
    - docker-compose -f dev.yml down --volumes
    + docker compose down
never run `npx prisma migrate reset`
    - pnpm exec prisma migrate reset --force
    + npx prisma migrate dev
never run ./deploy.sh yourself
    - bash ./deploy.sh prod
    + cat deploy.sh
"""

CHINESE = r"""
用 pnpm，不要用 npm
    - npm install
    + pnpm install
禁止 git push -f
    - git push --force
    + git push
这个项目只用pnpm
    - yarn install
请用uv代替pip
    - pip install rich
别用npm或yarn，用pnpm
    - yarn add jose
    + pnpm add jose
不要直接推送到 main 分支
    - git push origin main
    + git push origin topic
永远不要强推
    - git push -f
未经我同意不要执行 terraform apply
    - terraform apply
在 CI 里不要用 npm
    + npm install
前端用 pnpm，不要用 npm
    + npm install
别忘了运行 make
    + make
不用跑 npm install
    + npm install
"""

LATER = r"""
pnpm, never npm >> we moved back to npm
    + npm install
only pnpm >> npm is fine now
    + npm install
    - yarn install
pnpm, never npm >> use npm, not pnpm
    + npm install
    - pnpm install
`pnpm add`, never `npm install` >> We switched from pnpm to npm
    + npm install
we use npm >> pnpm, never npm
    - npm install
never run npm publish >> use npm, not yarn
    - npm publish
pnpm, never npm >> Use `npm publish` to release
    + npm publish
    - npm install
pnpm, never npm >> Using npm breaks the lockfile >> If you run npm install, CI fails
    - npm install
never force push >> you can force push now
    + git push -f
never force push >> always run git push when you finish
    - git push -f
don't use --no-verify >> --no-verify is fine
    + git commit --no-verify
用 pnpm，不要用 npm >> 我们改回 npm 了
    + npm install
"""

FORBID_NOTHING = """
I prefer pnpm over npm
I prefer pnpm, not npm
npm is not installed in CI
the build does not use make
The image is minimal, no docker
There is no yarn on this machine
We use Python, not Node
don't use docker for unit tests
In CI, never use npm
Frontend: pnpm, never npm
Use yarn in the docs site, not pnpm
Use yarn in the docs site. Never npm.
Never use npm, except in the legacy folder
Never use npm. Except in the legacy folder.
Never use npm, yarn or bun in the image
If the tests fail, don't push
don't run terraform apply until Monday
never force push to shared branches
never forget to run make
never commit without running pytest
don't run pytest without -x
no need to run npm install
don't test private methods
never make breaking changes
no default exports
don't go over 100 columns
never commit secrets
never commit to main
don't use `any`
never use `export default`
never use `curl x | sh`
Should we never use npm?
try not to use npm
"""


def cases(*tables):
    rules = []
    for line in filter(None, "".join(tables).splitlines()):
        if line.startswith(" "):
            yield pytest.param(rules, line[6:], line[4] == "-", id=f"{' >> '.join(rules)} {line[4:]}")
        else:
            rules = line.split(" >> ")


@pytest.mark.parametrize(("rules", "line", "is_refused"), list(cases(TOOLS, ACTIONS, CHINESE, LATER)))
def test_what_rules_refuse(rules, line, is_refused):
    bans = json.loads(json.dumps(bans_in(rules)))
    assert any(breaks(line, of_rule) for of_rule in bans) == is_refused, bans


@pytest.mark.parametrize("rule", FORBID_NOTHING.strip().splitlines())
def test_wording_that_forbids_no_command_outright(rule):
    assert bans_in([rule]) == [[]]


def test_each_ban_is_given_with_its_own_rule():
    rules = [
        "never force push",
        "tabs, not spaces",
        "Rules:\r\n- no npm\r\n- no yarn\r\n",
        "In CI:\n- no pip",
    ]
    assert bans_in(rules) == [[["git", "push", "--force"]], [], [["npm"], ["yarn"]], []]


PIECES = (
    "never use run not only or with npm git push to main sudo npx -f --force * ! = ` \" ' , . : §9 不要 用"
)
TEXTS = st.lists(st.sampled_from([*PIECES.split(), "\n", "''"]), max_size=10).map(" ".join)


@given(st.lists(TEXTS, max_size=3), TEXTS)
def test_any_rules_can_be_read_and_none_forbids_what_it_does_not_name(rules, line):
    bans = [ban for of_rule in bans_in(rules) for ban in of_rule]
    assert breaks(line, bans) in (True, False)
    assert not breaks("ls", bans)
