#!/bin/sh
# Runs a linker's command, unless it mixes objects that saw Weft's Kokkos with ones that saw Kokkos
# alone. Both call their type View<double*>, but keep it in different memory and in another layout.
set -euf

with_weft='' without='' folders=''

look_at() {
  case ${1##*/} in
  lib*kokkoscore* | lib*kokkoscontainers* | lib*kokkossimd* | lib*kokkosalgorithms*) return ;;
  *.o | *.obj | *.a) table='' ;;
  *.so | *.so.*) table=--dynamic ;;
  *) return ;;
  esac
  [ -f "$1" ] || return 0
  # Each line starts with its file, and in an archive with its member too.
  verdicts=$(nm --print-file-name --portability ${table:+"$table"} -- "$1" 2>/dev/null | awk -F ': ' '
    $2 ~ /^weft_kokkos_overlay / { marked[$1] = 1 }
    $2 ~ /^_Z.*6Kokkos/ { uses[$1] = 1 }
    END {
      for (file in marked) { print "with"; break }
      for (file in uses) if (!(file in marked)) print "  " file
    }')
  case $verdicts in with*) with_weft=yes ;; esac
  without=$without$(printf '%s\n' "$verdicts" | sed -n 's/^  /\n  /p')
}

look_at_word() {
  case $1 in
  -L?*) folders="$folders
${1#-L}" ;;
  -l?*)
    while IFS= read -r folder; do
      [ -z "$folder" ] || { look_at "$folder/lib${1#-l}.so" && look_at "$folder/lib${1#-l}.a"; }
    done <<END
$folders
END
    ;;
  -*) ;;
  *) look_at "$1" ;;
  esac
}

previous=''
for word; do
  case $previous$word in
  -o*) ;;
  @*)
    while IFS= read -r inner; do look_at_word "$inner"; done <<END
$(xargs printf '%s\n' <"${word#@}")
END
    ;;
  *) look_at_word "$word" ;;
  esac
  if [ "$word" = -o ]; then previous=-o; else previous=''; fi
done

if [ -n "$with_weft" ] && [ -n "$without" ]; then
  printf '%s\n' "weft: these use Kokkos, but were built without Weft's back end:$without" \
    "Their Views differ from the others'. Build them again, with lib/weft-kokkos first in CMAKE_PREFIX_PATH." >&2
  exit 1
fi
exec "$@"
