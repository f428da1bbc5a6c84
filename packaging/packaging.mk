# The source tarball, and the packages that are built from it. docs/install.md describes them.

DIST = agentjail-$(VERSION)
TARBALL = $(B)/$(DIST).tar.gz
LIST_FILES = $(if $(wildcard .git),git ls-files -z, \
	find . -path ./build -prune -o -path ./$(B) -prune -o ! -type d -printf '%P\0')

# The same files give the same bytes, and leave the tarball and so the packages as they are.
$(TARBALL): FORCE
	@mkdir -p $(@D)
	@$(LIST_FILES) >$@.list
	@LC_ALL=C sort -z $@.list | tar -cf $@.new -I 'gzip -n' --null -T - --transform='s|^|$(DIST)/|S' \
		--owner=0 --group=0 --numeric-owner --mode=u+w,go=u-w \
		--mtime="$$(sed -n '/^ -- /{s/.*>  //p;q}' packaging/debian/changelog)"
	@rm $@.list
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

dist: $(TARBALL)
	@echo $<

# A package's build must not inherit this one's variables.
AFRESH = env -u MAKEFLAGS -u MAKELEVEL -u B -u PREFIX -u DESTDIR

$(B)/deb/built: $(TARBALL)
	rm -rf $(@D) && mkdir $(@D)
	tar -xf $< -C $(@D)
	cd $(@D)/$(DIST) && cp -r packaging/debian . && \
		{ printf 'agentjail is under this licence.\n\n'; cat LICENSE packaging/debian/static; } >debian/copyright
	@cd $(@D)/$(DIST) && $(AFRESH) dpkg-buildpackage --build=binary --no-sign --no-pre-clean \
		--ignore-builtin-builddeps
	touch $@

# Where rpm is not the package manager, it cannot see that the libraries are there.
$(B)/rpm/built: $(TARBALL)
	rm -rf $(@D)
	$(if $(JANSSON),cp '$(JANSSON)' $(B))
	$(AFRESH) rpmbuild --quiet -tb $< --define '_topdir $(abspath $(@D))' --define '_rpmdir %{_topdir}' \
		--define '_rpmfilename %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm' \
		$(if $(JANSSON),--define 'jansson $(notdir $(JANSSON))') \
		$(if $(wildcard /etc/debian_version),--nodeps --define '_dbpath %{_topdir}/db')
	touch $@

deb rpm:
	@tests/packages.sh build $@
	+@$(MAKE) -s $(B)/$@/built
	@ls $(B)/$@/*.$@

install-hook:
	$(call put,755,$(DATADIR)) packaging/hook.sh

.PHONY: dist deb rpm install-hook
