apiVersion: v2
name: memstream
description: Long-term memory for high-volume, multi-tenant chat platforms
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.30.0-0"
keywords: [memory, llm, kafka, milvus, ray]
