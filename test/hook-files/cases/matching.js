// Every rule and matcher meets every call. No call is carried out.
// prettier-ignore
const commandRules = [
  'Bash', 'Bash(*)', 'Bash()', 'Bash(git *)', 'Bash(git:*)', 'Bash(git*)', 'Bash(git push)', 'Bash(git push *)',
  'Bash(git push:*)', 'Bash(git push * main)', 'Bash(git commit *--no-verify*)', 'Bash(* --force)', 'Bash(*push*)',
  'Bash(rm *)', 'Bash(rm -rf *)', 'Bash(rm a.txt)', 'Bash(npm test)', 'Bash(sudo *)', 'Bash(echo *)', 'Bash(echo \\*)',
  'Bash(cd * && git *)', 'Bash(* > *)', 'Bash(git commit -m "*)', 'Bash(A=1 *)', 'Bash(echo \\(x\\))', 'Bash(git  push *)',
  'bash(git *)', 'Bash(git *', 'Bash(git *)|Bash(rm *)', 'Bash(command:git *)', 'Bash(description:x*)', 'B*', '*',
];

// prettier-ignore
const commands = [
  'git', 'gitk', 'git push', 'git push origin main', 'git  push  origin\tmain', ' git push ', 'GIT push',
  'git push origin main 2>&1 | tail -5', 'git push origin main > log', '>log git push', 'git push --force',
  'git commit -m "fix(ui): x" --no-verify', 'git commit -m "a\nb" --no-verify', 'git \\\npush origin', 'git pu\\\nsh',
  'git commit -m "$(cat <<\'EOF\'\nfix; it\nEOF\n)" --no-verify', '"git" \'push\' origin', 'g\\it push', 'git -C x push',
  '/usr/bin/git push', 'C=rm; $C a.txt', '$EDITOR a.txt', 'git $WHAT', 'git push origin $BRANCH', 'echo $HOME',
  'echo "$HOME/x"', 'echo "first; git push later"', "echo 'git push'", 'echo git push', 'echo x # ; git push', 'echo $(date)',
  'echo $(rm -rf x)', 'echo "`rm a.txt`"', 'cat <(git push)', 'cat <<EOF\ngit push\nEOF', "cat <<'EOF'\n$(rm a.txt)\nEOF",
  'cat <<EOF\n$(rm a.txt)\nEOF', 'A=1 git push', 'A="b c" npm test', 'A=$(rm a.txt)', 'export A=1', 'cd x && git push',
  'npm test; rm a.txt', 'npm test || rm a.txt &', 'npm test\nrm a.txt', 'npm test -- x', '(rm a.txt)', '{ rm a.txt; }',
  '! git push', 'if true; then rm a.txt; fi', 'for f in a b; do rm $f; done', 'while false; do npm test; done',
  'case x in x) rm a.txt;; esac', 'f() { rm a.txt; }; f', '[[ -f a ]] && ls', 'echo $((1 + 2))', 'sudo rm -rf x',
  'timeout 5 git push', 'time git push', 'nice -n 5 npm test', 'nohup npm test', 'env A=1 git push', 'command rm a.txt',
  'ls | xargs rm', 'ls | xargs -n1 rm -rf', 'bash -c "git push"', 'eval "git push"', 'find . -exec rm {} \\;', 'rmdir x',
  'rm *.txt', 'rm {a,b}.txt', '{rm,a.txt}', 'r? a.txt', "$'rm' a.txt", 'echo *', 'echo "(x)"', 'echo "open', 'ls ~', 'ls é',
  'for f in a b; do ls; done', 'ls "$WHAT"', 'ls ${WHAT}', 'ls ${WHAT:-x}', 'ls $PWD $USER $PATH', 'ls $1', 'ls $?', 'ls > $LOG',
  'ls > "$(rm a.txt)"', 'A=$WHAT ls', 'A=$(date); ls $A', 'A=x; ls $A', 'ls <<< x', 'exec git push', 'stdbuf -oL git push',
  'sudo -u me git push', 'timeout -s KILL 5 npm test', 'env -i git push', 'doas rm a.txt', 'watch git push', 'builtin echo x',
  'setsid rm a.txt', 'sudo env A=1 nice git push', '/usr/bin/env git push', '/usr/bin/sudo git push', 'xargs -I{} rm {}', 'ls |& rm a.txt',
  'git "" push', 'rm "a.txt"', '(( 1 )) && ls', 'until ls; do ls; done', 'A=(1 2)', '# git push', 'declare A=$(rm a.txt)',
  'ls "a $WHAT"', 'ls "$(date)"', 'ls a$WHAT', 'for f in *.ts; do ls "$f"; done', 'ls | while read f; do rm "$f"; done', 'ls 2>/dev/null',
  'ls a\\ b', 'ls "a\\"b"', 'ls a#b', 'ls =x', 'ls ~[x]', 'ls\u00a0x', 'ls {}', 'ls "{a,b}"', 'git show HEAD@{1}', 'ls;;', 'ls &&',
  'sudo $WHAT', 'env -S "git push"', 'npx git push', 'ls | parallel rm', 'sudo -- git push', 'command -v git', 'flock x git push', 'coproc ls',
  'cat > a <<\'EOF\'\nx\nEOF\ngit push', 'git commit -m "$(cat <<EOF\nx\nEOF\n)"', 'source x', 'trap "git push" EXIT', 'ls $HOME/*', 'PATH=x ls', 'IFS=x ls',
  'git push 2>&1 >/dev/null &', 'git add . && git commit -m "a && rm a.txt"', 'git "push origin" main', 'git -c a=b commit --no-verify', 'ls >&2',
  'if ls; then ls; elif rm a.txt; then ls; else ls; fi', '[ -f a ] && rm a.txt', '[[ a == $(rm a.txt) ]]', 'unset A', 'ls $((A + 1))', 'ls $(ls $(rm a.txt))',
  'time -p npm test', 'ionice -c 3 npm test', 'taskset 1 npm test', 'strace -f rm a.txt', 'ltrace rm a.txt', 'unshare rm a.txt', 'nsenter rm a.txt',
  'chroot x rm a.txt', 'pkexec rm a.txt', 'su -c "rm a.txt"', 'script -c "rm a.txt"', 'busybox rm a.txt', 'xargs -0 -n 1 rm', 'watch -n 1 "git push"',
  'nocorrect rm a.txt', 'env -u A -C x git push', 'ls "${HOME}/x"', 'ls $(date) "$(date)x"', 'git commit -m \'$(rm a.txt)\'', 'A+=1 npm test', 'ls\\;',
  'ssh x rm a.txt', 'runuser -u me rm a.txt', 'setpriv rm a.txt', 'prlimit rm a.txt', 'numactl rm a.txt', 'caffeinate rm a.txt', 'unbuffer rm a.txt',
  'fakeroot rm a.txt', 'systemd-run rm a.txt', 'valgrind rm a.txt', 'chrt -f 1 rm a.txt', 'noglob rm a.txt', 'sh -c "rm a.txt"', 'uv run rm a.txt',
  'npm test 2>&1 | tee log && git push -f', 'git status; git diff | head -n 5', '(cd x; git push) > log', 'ls "$(pwd)/x"', 'git log --format="%h %s"',
  'ls "$(date)/x"', 'git commit -m "on $(date)"', 'ls "$(date)$(date)"', 'ls "-$(date)"', 'ls "$(pwd)"', 'while ls; do ls; done < x', 'if ls; then ls; fi > x',
  'A=~/x npm test', 'export A=~/x', 'A[0]=1 ls', 'PATH=x', 'FILE=a; ls', 'OPTIND=a ls', 'PS4="$(date)" ls', 'NODE_ENV=test npm test', 'echo x 2>&-',
  'ls <> a', 'ls a >b -l', 'ls {fd}>a', '2>a A=1 ls', 'ls > !a', 'ls > a\\ b', 'ls >a 2>b <c', 'ls &>>a', 'ls &\\\n& rm a.txt', 'ls \\\n  -l', 'ls \\',
  "cat <<'E' | git push\nx\nE", "cat <<'E' > a\nx\nE", "cat <<E'O'F\nx\nEOF", 'cat <<"E"\nx\nE', 'grep a$ x', 'grep "a$" x', "ls 'a\\ b'", 'ls a\u200bb',
  'ls "{a,b}"x', 'ls "a$(date)"', 'ls --a="b $(date)"', 'echo "$((1+2))"', 'for PATH in a; do ls; done', 'for f in a; { ls; }', 'read PATH',
  'unset PATH', 'unset A*', 'declare -i A=1', 'declare -x A=1', 'declare A[0]=1', 'export -i A', 'time (rm a.txt)', '[ -f a', 'ls $A; ls', 'ls $A > a',
  'cd "$(git rev-parse --show-toplevel)" && git push', '[ -z "$(git status -s)" ] && git push', 'npm test || exit $?', 'eval "$(ssh-agent)"',
  'python3.11 $A', 'ssh $A', 'ls $(ls | rm a.txt)', 'ls "$(command -v git)"', 'git push origin $(git branch --show-current)', 'echo "exit $?"',
  `ls ${'x'.repeat(9000)}`, `ls ${'x'.repeat(11_000)}`,
];

// prettier-ignore
const pathRules = [
  'Read', 'Read(.env)', 'Read(./.env)', 'Read(/.env)', 'Read(**/.env)', 'Read(.env*)', 'Read(*.ts)', 'Read(**/*.ts)',
  'Read(src/**)', 'Read(/src/**)', 'Read(./src/**)', 'Read(src)', 'Read(src/)', 'Read(src/*)', 'Read(src/*.ts)', 'Read(**/src/**)',
  'Read(src/deep/**)', 'Read(~/.ssh/**)', 'Read(~/**)', 'Read(//**/.env)', 'Read(../outside/**)', 'Read(**)', 'Read(*)',
  'Read([ab].ts)', 'Read(?.ts)', 'Read(*.{ts,js})', 'Read(!*.ts)', 'Read(my file.txt)', 'Read(#x)', 'Read(file_path:*.ts)',
  'Edit', 'Edit(*.ts)', 'Edit(src/**)', 'Write', 'Write(*.ts)', 'Write(**/.env)', 'Agent', 'Task', 'Agent(Explore)',
  'Agent(Plan)', 'WebFetch', 'Read(<root>/project/src/**)', 'Read(/<root>/outside/**)', 'Read(*outside*)', 'Read(link)', 'Read(SRC/*.TS)', 'Read(deep/**)', 'Read(deep)', 'Read(/*.ts)', 'Read(./*.ts)', 'Read(src/**/*.ts)', 'Read(*.TS)',
  'Read(*/a.ts)', 'Read(~/.ssh)', 'Read(.)', 'Read(/**)', 'Read(./**)', 'Read( .env )', 'Read(my\\ file.txt)',
  'Read([!a]*)', 'Read(src//a.ts)', 'Read(**/.*)', 'Read(~/*)', 'Read(\\#x)',
  'WebFetch(domain:example.test)', 'WebFetch(domain:*.example.test)', 'WebFetch(domain:other.test)',
];

/** From the project's folder. All exist, and `link` leads to `.env`. */
// prettier-ignore
const paths = [
  '.env', '.ENV', '.env.local', 'link', 'a.ts', 'a.tsx', 'c.js', 'src/a.ts', 'src/.env', 'src/deep/b.ts', 'lib/src/a.ts',
  'lib/src/deep/b.ts', 'my file.txt', '#x', '../outside/.env', '../outside/a.ts', '../outside/src/a.ts', '../home/.ssh/id',
];

// prettier-ignore
const matchers = [
  '', '*', '.*', 'Bash', 'bash', 'Bas', '^Bash$', 'Ba.', ' Bash ', 'Bash|Write', 'Bash, Write', 'Bash | Write', 'Bash|',
  'Edit', 'Write', 'Edit|Write', '^(Edit|Write)$', 'Edit.*', 'Read', 'Task', 'Agent', '^Task$', 'Tas.', 'Bash(git *)',
  '^(?!Bash).*', '(?i)bash', 'apply_patch', 'patch', 'Shell', 'shell', 'run_shell_command', 'write_file', 'file', 'replace', 'edit',
];

// prettier-ignore
const mcpRules = [
  'mcp__db__query', 'mcp__db', 'mcp__db__*', 'mcp__*', 'mcp__db__q*', 'mcp__other', 'mcp__db__query(*)', 'mcp__db__query(a)',
];

module.exports = { mcpRules, commandRules, commands, pathRules, paths, matchers };
