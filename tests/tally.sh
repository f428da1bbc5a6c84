#!/bin/bash
# Passes TAP through, repeats the failures and skips, and counts. Fails unless something passed and
# nothing failed.
passed=0 failed=() skipped=()
while IFS= read -r line; do
	case $line in
	1..[0-9]* | '# ok - '* | '# not ok - '*) continue ;;
	'ok '*' # '[Ss][Kk][Ii][Pp]*) skipped+=("$line") ;;
	'ok '*) passed=$((passed + 1)) ;;
	'not ok '*) failed+=("$line") ;;
	esac
	printf '%s\n' "$line"
done
printf '%s\n' '' "${skipped[@]}" "${failed[@]}" "$passed passed, ${#failed[@]} failed, ${#skipped[@]} skipped"
((passed > 0 && ${#failed[@]} == 0))
