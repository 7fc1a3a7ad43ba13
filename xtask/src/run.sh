#!/bin/sh
# Runs the programs of a Warploom bundle. It needs NVIDIA's driver and nothing else.

usage="Usage: run.sh [--memcheck] [--racecheck] [--timeout SECONDS] [PART]... [-- ARGS]

A PART is tests, examples, benches, or the name of one program. The default is all of them, or under
compute-sanitizer all but the benchmarks. ARGS go to each program. Files that they write go to out/.

  --memcheck, --racecheck  Run under that tool of compute-sanitizer; any report is a failure
  --timeout SECONDS        Stop a program that runs longer, as a failure. The default is 600
  WARPLOOM_DEVICE          The device. The default is cuda:0, so nothing falls back to the simulator"

refuse() {
    printf 'error: %s\n' "$1" >&2
    exit 2
}

cd "$(dirname "$0")" || exit 2
export WARPLOOM_DEVICE="${WARPLOOM_DEVICE:-cuda:0}"

tools="" parts="" limit=600
while [ $# -gt 0 ]; do
    word=$1
    shift
    case $word in
        --) break ;;
        --memcheck | --racecheck) tools="$tools ${word#--}" ;;
        --timeout)
            case ${1-} in '' | *[!0-9]*) refuse "--timeout takes a number of seconds" ;; esac
            limit=$1
            shift
            ;;
        -h | --help) printf '%s\n' "$usage"; exit 0 ;;
        -*) refuse "unknown option $word; try --help" ;;
        *) parts="$parts $word" ;;
    esac
done

if [ -n "$tools" ]; then
    PATH="$PATH:${CUDA_HOME:-/usr/local/cuda}/bin"
    command -v compute-sanitizer >/dev/null || refuse "compute-sanitizer is not on the PATH or under CUDA_HOME"
fi

# The examples that call cuBLAS and NCCL can use the copies in NVIDIA's wheels.
site=$(python3 -c 'import site; print(site.getsitepackages()[0])' 2>/dev/null)
for folder in "$site"/nvidia/*/lib; do
    [ -d "$folder" ] && export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$folder"
done

programs=""
for part in ${parts:-all}; do
    case $part in
        all) candidates="tests/* examples/*"; [ -n "$tools" ] || candidates="$candidates benches/*" ;;
        tests | examples | benches) candidates="$part/*" ;;
        *) candidates="$part tests/$part examples/$part benches/$part" ;;
    esac
    before=$programs
    for file in $candidates; do
        [ -f "$file" ] && programs="$programs $file"
    done
    [ "$programs" != "$before" ] || refuse "this bundle has no $part"
done

mkdir -p out && cd out || exit 2
summary="" status=0
for tool in ${tools:-none}; do
    # Tests of bad input make driver calls fail on purpose, and those of faults fault in child processes.
    sanitizer="compute-sanitizer --tool $tool --error-exitcode 1 --report-api-errors no"
    sanitizer="$sanitizer --target-processes application-only"
    # racecheck all but stops when several threads launch at once.
    [ "$tool" = racecheck ] && export RUST_TEST_THREADS=1
    suffix=" under $tool"
    [ "$tool" = none ] && sanitizer="" suffix=""
    for program in $programs; do
        printf '\n== %s%s\n' "$program" "$suffix"
        start=$(date +%s)
        timeout --foreground --kill-after 5 "$limit" $sanitizer "../$program" "$@"
        case $? in
            0) verdict="ok     " ;;
            124) verdict=TIMEOUT status=1 ;;
            *) verdict="FAILED " status=1 ;;
        esac
        summary="$summary$verdict  $program$suffix ($(($(date +%s) - start)) s)
"
    done
done
printf '\nOn %s:\n%s' "$WARPLOOM_DEVICE" "$summary"
exit $status
