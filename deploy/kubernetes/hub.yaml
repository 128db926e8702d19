apiVersion: v1
kind: Service
metadata:
  name: gpumem-hub
spec:
  selector: {app.kubernetes.io/name: gpumem, app.kubernetes.io/component: hub}
  ports:
    - {name: https, port: 7460, targetPort: https}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: gpumem-hub
spec:
  serviceName: gpumem-hub
  replicas: 1 # Each would be a hub of its own.
  selector:
    matchLabels: {app.kubernetes.io/name: gpumem, app.kubernetes.io/component: hub}
  template:
    metadata:
      labels: {app.kubernetes.io/name: gpumem, app.kubernetes.io/component: hub}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 7460
        runAsGroup: 7460
        fsGroup: 7460
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: first-token
          image: gpumem
          args: [init]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/gpumem}
      containers:
        - name: hub
          image: gpumem
          args: [serve, --name=hub, --listen=0.0.0.0:7460, --tls-cert=/etc/gpumem/tls.crt, --tls-key=/etc/gpumem/tls.key]
          env:
            # For commands that are run with kubectl exec.
            - {name: GPUMEM_URL, value: "https://gpumem-hub:7460"}
            - {name: GPUMEM_CA_FILE, value: /etc/gpumem/tls.crt}
            - {name: GPUMEM_TOKEN_FILE, value: /var/lib/gpumem/data/admin.token}
          ports:
            - {name: https, containerPort: 7460}
          readinessProbe:
            httpGet: {path: /healthz, port: https, scheme: HTTPS}
          resources:
            requests: {cpu: 100m, memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /var/lib/gpumem}
            - {name: tls, mountPath: /etc/gpumem, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: tls, secret: {secretName: gpumem-tls}}
        - {name: tmp, emptyDir: {}}
  volumeClaimTemplates:
    # SQLite needs block storage, not NFS.
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
