# A lent project with files in Git LFS.
load ../ssh/helpers
load ../ssh/owners
load ../ssh/lending

@test "a file in LFS is lent and applied with its content, and she commits it as a pointer" {
	new_project
	install /opt/tools/lfs/usr/bin/git-lfs /usr/local/bin
	her 'git lfs install; git lfs track "*.bin"; printf "\0hers" | tee model.bin >other.bin; git add .; git commit -qm model'
	says 'oid sha256:' her 'git show HEAD:model.bin'
	lend
	prints hers its 'tr -d "\0" <model.bin'
	says 'has changed 0 files' project diff
	its 'printf "\0its" >model.bin'
	take
	prints ' M model.bin' her 'git status --short'
	prints its her 'tr -d "\0" <model.bin'
	her 'git commit -qam taken'
	says "$(printf '\0its' | sha256sum | cut -c 1-64)" her 'git show HEAD:model.bin'
	project sync
	prints itshers its 'cat model.bin other.bin | tr -d "\0"'
	prints '' its 'git lfs install >/dev/null; git status --short'
}
