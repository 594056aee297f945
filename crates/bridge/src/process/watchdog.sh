# Reads "started GROUP" and "ended GROUP" until its input closes, and then kills what is left.
# $1 is a variable, as NAME=VALUE, that only the watched programs and their descendants have.
trap '' HUP INT TERM
groups=' '
while read -r event group; do
    case $event in
    started) groups="$groups$group " ;;
    ended) groups="${groups%% $group *} ${groups#* $group }" ;;
    esac
done
for group in $groups; do
    kill -s KILL -- "-$group"
done

# A daemon has left its group, but Linux can still find it by the variable. It may start another
# process before it is killed, so look again.
for _ in 1 2 3; do
    found=$(grep -lsF -e "$1" /proc/[0-9]*/environ)
    [ -n "$found" ] || break
    for file in $found; do
        process=${file#/proc/}
        kill -s KILL "${process%/environ}"
    done
done
