# The Kerberos test. The Makefile at the root includes this file.

KRB5 ?= $(CACHE)/krb5

.PHONY: test-cluster test-kerberos

test-cluster: test-kerberos

test-kerberos: $(KRB5)/sbin/krb5kdc ## Test the login to Atlas against a real KDC on loopback
	scratch=$$(mktemp -d) && trap 'rm -r "$$scratch"' EXIT && \
	PATH="$$PATH:$(KRB5)/bin:$(KRB5)/sbin" KRB5_CONFIG="$$scratch/combwise-test-krb5.conf" \
		KRB5CCNAME="FILE:$$scratch/tickets" \
		cargo test --workspace --locked --test atlas_client -- --ignored kerberos

$(KRB5)/sbin/krb5kdc:
	@command -v micromamba >/dev/null || { echo "The KDC comes from conda-forge: install" \
		"micromamba, or install MIT Kerberos's KDC and give KRB5=/usr" >&2; exit 1; }
	micromamba create -q -y -p "$(KRB5)" -c conda-forge krb5
