apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: precedent
spec:
  serviceName: precedent-pods
  replicas: 3
  podManagementPolicy: Parallel
  template:
    metadata:
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9465"
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 15
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: precedent
          image: precedent
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: https, containerPort: 9464}
            - {name: probes, containerPort: 9465}
          # /healthz answers while the journal is replayed, so no startup probe is needed.
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 5
          resources:
            requests: {cpu: "1", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/precedent, readOnly: true}
            - {name: tokens, mountPath: /run/tokens, readOnly: true}
            - {name: tls, mountPath: /run/tls, readOnly: true}
            - {name: store, mountPath: /var/lib/precedent}
            # A Parquet file is copied here to be read.
            - {name: scratch, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: precedent}}
        - {name: tokens, secret: {secretName: precedent-tokens}}
        - {name: tls, secret: {secretName: precedent-tls}}
        - {name: scratch, emptyDir: {}}
  volumeClaimTemplates:
    - metadata:
        name: store
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 10Gi}
