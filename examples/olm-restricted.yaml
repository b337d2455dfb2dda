# Made up, after a change to OLM of August 2022 that labelled its namespace restricted.
apiVersion: v1
kind: Namespace
metadata:
  name: openshift-operator-lifecycle-manager
  labels:
    pod-security.kubernetes.io/enforce: restricted
    pod-security.kubernetes.io/enforce-version: v1.24
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: package-server-manager
  namespace: openshift-operator-lifecycle-manager
spec:
  selector:
    matchLabels: {app: package-server-manager}
  template:
    metadata:
      labels: {app: package-server-manager}
    spec:
      serviceAccountName: package-server-manager
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: package-server-manager
          image: registry.example/app:1
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
