#!/bin/sh
# All that the release knows of production. Here that is the folder ./site, where a service
# takes a second to start, and a version that ends in -broken crashes. Put your own commands in.
set -eu

version() { cat "site/$1.version" 2>/dev/null || echo 1.0.0; }
migrated() { [ -f site/history ] && grep -qxF "migration $1" site/history; }

case $1 in
version) # SERVICE: prints what is live
	version "$2"
	;;
deploy) # SERVICE VERSION: must be safe to repeat
	mkdir -p site
	date +%s >"site/$2.started"
	echo "$3" >"site/$2.next"
	mv "site/$2.next" "site/$2.version"
	echo "$2 $3" >>site/history
	;;
runs) # SERVICE VERSION: exits 0 if that is live, and 1 if not
	[ "$(version "$2")" = "$3" ]
	;;
health) # SERVICE: prints starting, healthy or crashed
	if [ "$(date +%s)" = "$(cat "site/$2.started")" ]; then
		echo starting
	else
		case $(version "$2") in *-broken) echo crashed ;; *) echo healthy ;; esac
	fi
	;;
migrations) # prints those that are applied, one to a line
	[ ! -f site/history ] || sed -n 's/^migration //p' site/history
	;;
migrate) # TICKET: applies it, unless it is applied
	mkdir -p site
	migrated "$2" || echo "migration $2" >>site/history
	;;
migrated) # TICKET: exits 0 if it is applied, and 1 if not
	migrated "$2"
	;;
*)
	echo "platform.sh: unknown command $1" >&2
	exit 2
	;;
esac
