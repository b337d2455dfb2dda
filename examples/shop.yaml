# A made-up application, to try `denylens check` on.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: registry.example.com/shop/web:1.4
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: cache
  namespace: shop
spec:
  selector:
    matchLabels: {app: cache}
  template:
    metadata:
      labels: {app: cache}
    spec:
      serviceAccountName: cache
      securityContext:
        runAsUser: 999
        fsGroup: 999
      containers:
      - name: cache
        image: registry.example.com/shop/cache:7.2
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: cache
  namespace: shop
