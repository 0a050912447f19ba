- op: add
  path: /spec/template/spec/volumes/-
  value:
    name: rrsa
    projected:
      sources:
        - serviceAccountToken: {audience: sts.aliyuncs.com, expirationSeconds: 3600, path: token}
- op: add
  path: /spec/template/spec/containers/0/volumeMounts/-
  value: {name: rrsa, mountPath: /var/run/secrets/rrsa, readOnly: true}
- {op: add, path: /spec/template/spec/containers/0/env/-, value: {name: RRSA_ROLE}}
- {op: copy, from: /metadata/name, path: /spec/template/spec/containers/0/env/2/value}
- op: add
  path: /spec/template/spec/containers/0/env/-
  value: {name: ALIBABA_CLOUD_ROLE_ARN, value: "acs:ram::$(RRSA_ACCOUNT_ID):role/$(RRSA_ROLE)"}
- op: add
  path: /spec/template/spec/containers/0/env/-
  value: {name: ALIBABA_CLOUD_OIDC_PROVIDER_ARN, value: "acs:ram::$(RRSA_ACCOUNT_ID):oidc-provider/ack-rrsa-$(RRSA_CLUSTER_ID)"}
- op: add
  path: /spec/template/spec/containers/0/env/-
  value: {name: ALIBABA_CLOUD_OIDC_TOKEN_FILE, value: /var/run/secrets/rrsa/token}
