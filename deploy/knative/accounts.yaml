apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodemend-ingest
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodemend-translate
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodemend-plan
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodemend-cordon
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodemend-drain
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodemend-repair
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodemend-verify
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodemend-diagnose
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodemend-notify
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: nodemend-watch
