#!/bin/bash
# Replaces /srv/salt and /srv/pillar on the master.

# unpack UPLOAD: runs on the master. A /srv/salt or /srv/pillar that Rackwright did not create is moved to
# /srv/*.before-rackwright by the first upload.
unpack() {
  local part new=/srv/.rackwright-new ours=/var/lib/rackwright/salt/tree
  rm -rf $new
  install -d -m 700 $new
  tar -xzf "$1" -C $new --no-same-owner
  rm "$1"
  chown -R root:salt $new
  chmod -R u=rwX,g=rX,o= $new
  for part in salt pillar; do
    if [[ -e /srv/$part && -e $ours-$part ]]; then
      mv /srv/$part $new/old-$part
    elif [[ -e /srv/$part ]]; then
      mv -T --backup=numbered /srv/$part /srv/$part.before-rackwright
    fi
    touch $ours-$part
    mv $new/$part /srv/$part
  done
  rm -rf $new /var/cache/salt/master/file_lists/roots/*
}

project=$OLDPWD from=$OLDPWD/$FOLDER
if [[ $GIT ]]; then
  [[ ! -d $project/$GIT ]] || GIT=$project/$GIT
  export GIT_TERMINAL_PROMPT=0
  from=checkout
  git init -q $from
  git -C $from remote add origin "$GIT"
  git -C $from fetch -q --depth 1 origin "$REVISION" ||
    fail "git cannot fetch $REVISION" 'Check the repository and its ref, and your login to it'
  git -C $from checkout -q FETCH_HEAD
  git -C $from submodule -q update --init --recursive
fi
[[ -d $from/$STATES ]] || fail "the source has no folder $STATES" 'Set source.states to the folder with top.sls'
[[ -d $from/$PILLAR ]] || ! $NEEDS_PILLAR || fail "the source has no folder $PILLAR" 'Correct source.pillar'
[[ $STATES != . || ! -d $from/$PILLAR ]] ||
  fail "every minion could read $PILLAR, which is among the states" 'Move the states into a folder of their own'

mkdir parts
[[ $from == /* ]] || from=$PWD/$from
ln -s "$from/$STATES" parts/salt
if [[ -d $from/$PILLAR ]]; then ln -s "$from/$PILLAR" parts/pillar; else mkdir parts/pillar; fi
COPYFILE_DISABLE=1 tar -czhf tree.tgz --exclude .git -C parts salt pillar

on "$MASTER" true
# shellcheck disable=SC2016
file=$(ssh -F ssh_config "$MASTER" 'sh -c '\''f=$(mktemp) && cat >"$f" && echo "$f"'\' <tree.tgz | tail -n 1)
on "$MASTER" unpack "$file"
