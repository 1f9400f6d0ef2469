# shellcheck shell=bash
# Sourced from the project's root. Installs the pinned real agents unless they are there, exports their folder as
# SIDECALL_TEST_AGENTS (default: target/agents), and puts a Node that is new enough for them on PATH.

export SIDECALL_TEST_AGENTS=${SIDECALL_TEST_AGENTS:-$PWD/target/agents}
mkdir -p "$SIDECALL_TEST_AGENTS"
PATH=$SIDECALL_TEST_AGENTS/node/bin:$PATH

# npm_install NAME@VERSION...
npm_install() {
  local package missing=()
  for package; do
    grep -qsF "\"version\": \"${package##*@}\"" "$SIDECALL_TEST_AGENTS/node_modules/${package%@*}/package.json" ||
      missing+=("$package")
  done
  ((${#missing[@]} == 0)) ||
    npm install --prefix "$SIDECALL_TEST_AGENTS" --save-exact --no-audit --no-fund --loglevel error "${missing[@]}"
}

if ! node -e 'const [a, b] = process.versions.node.split("."); process.exit(a * 1000 + +b < 22019 ? 1 : 0)' 2>/dev/null; then
  if ! command -v micromamba >/dev/null; then
    echo "The real agents need Node 22.19 or later. Install that, or micromamba to have it fetched." >&2
    exit 1
  fi
  micromamba create -y -q -p "$SIDECALL_TEST_AGENTS/node" -c conda-forge 'nodejs>=22.19,<25'
  hash -r
fi
# The tests give agents an empty environment, and look for Node here.
if [[ ! -x $SIDECALL_TEST_AGENTS/node/bin/node ]]; then
  mkdir -p "$SIDECALL_TEST_AGENTS/node/bin"
  ln -sf "$(node -p process.execPath)" "$SIDECALL_TEST_AGENTS/node/bin/node"
fi

npm_install @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @moonshot-ai/kimi-code@2.1.0 @xai-official/grok@1.0.41 \
  @google/gemini-cli@0.72.0 opencode-ai@1.19.5 @kilocode/cli@7.7.7 @github/copilot@1.0.102 @qwen-code/qwen-code@0.24.4 \
  pi-acp@0.0.34 @earendil-works/pi-coding-agent@1.10.0 @agentclientprotocol/claude-agent-acp@0.101.0

# A Claude Code from before it could take text literally. It has a folder of its own, to stay off the tests' PATH.
SIDECALL_TEST_AGENTS=$SIDECALL_TEST_AGENTS/old-claude npm_install @anthropic-ai/claude-code@2.1.193

# Grok's sandbox needs bubblewrap.
if [[ ! -x /usr/bin/bwrap && ! -x $SIDECALL_TEST_AGENTS/bubblewrap/bin/bwrap ]]; then
  if ! command -v micromamba >/dev/null; then
    echo "Grok's sandbox needs bubblewrap. Install that, or micromamba to have it fetched." >&2
    exit 1
  fi
  micromamba create -y -q -p "$SIDECALL_TEST_AGENTS/bubblewrap" -c conda-forge bubblewrap
fi
