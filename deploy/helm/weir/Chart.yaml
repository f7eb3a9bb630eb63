apiVersion: v2
name: weir
description: Runs one Weir pipeline, as a StatefulSet or a CronJob
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.27.0-0"
