apiVersion: v1
kind: Service
metadata:
  annotations: {upkeep.dev/owner: DSAlert/alert-full, upkeep.dev/rendering: 1263a796a20e4c1deb9e5f06d00cd38d}
  labels: {app: ds-alert-service, app.kubernetes.io/managed-by: upkeep, team: data}
  name: ds-alert-service
  namespace: full
spec:
  ports:
  - {port: 50052, protocol: TCP, targetPort: 50052}
  selector: {app: ds-alert}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  annotations: {upkeep.dev/owner: DSAlert/alert-full, upkeep.dev/rendering: 1afe859c7bdd5a772ca70322997cc590}
  labels: {app.kubernetes.io/managed-by: upkeep, team: data}
  name: ds-alert
  namespace: full
rules:
- apiGroups: ['']
  resources: [configmaps]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations: {upkeep.dev/owner: DSAlert/alert-full, upkeep.dev/rendering: d3e465d07e89448030805390a56ffdc1}
  labels: {app.kubernetes.io/managed-by: upkeep, team: data}
  name: ds-alert
  namespace: full
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ds-alert}
subjects:
- {kind: ServiceAccount, name: scheduler, namespace: full}
---
apiVersion: v1
data: {password: b25seS1hbi1leGFtcGxl}
kind: Secret
metadata:
  annotations: {upkeep.dev/owner: DSAlert/alert-full, upkeep.dev/rendering: 4c092004b1227e82440925a561a06dc1}
  labels: {app.kubernetes.io/managed-by: upkeep, team: data}
  name: ds-alert-datasource
  namespace: full
---
apiVersion: v1
data: {Setup.class: yv66vgAAADQCgQoAAgADBwAEDAAFAAYBABBqYXZhL2xhbmcvT2JqZWN0AQAGPGluaXQ+AQADKClWCgAIAAkHAAoMAAsADAEAEGphdmEvbGFuZy9TdHJpbmcBAAhoYXNoQ29kZQEAAygpSQgADgEAC21ha2Utc2NoZW1hCgAIABAMABEAEgEABmVxdWFscwEAFShMamF2YS9sYW5nL09iamVjdDspWggAFAEAEnNldC1hZG1pbi1wYXNzd29yZAgAFgEADndyaXRlLXNldHRpbmdzCgAYABkHABoMABsABgEABVNldHVwAQAKbWFrZVNjaGVtYQoAGAAdDAAeAAYBABBzZXRBZG1pblBhc3N3b3JkCgAYACAMACEAIgEADXdyaXRlU2V0dGluZ3MBABYoW0xqYXZhL2xhbmcvU3RyaW5nOylWCgAYACQMACUAJgEABWF3YWl0AQAVKExqYXZhL2xhbmcvU3RyaW5nOylWBwAoAQAVamF2YS9zcWwvU1FMRXhjZXB0aW9uBwAqAQATamF2YS9pby9JT0V4Y2VwdGlvbgoAGAAsDAAtAC4BAAhkZXNjcmliZQEAKShMamF2YS9sYW5nL0V4Y2VwdGlvbjspTGphdmEvbGFuZy9TdHJpbmc7CgAYADAMADEAJgEABGZhaWwHADMBACBqYXZhL2xhbmcvQ2xhc3NOb3RGb3VuZEV4Y2VwdGlvbgcANQEAF2phdmEvbGFuZy9TdHJpbmdCdWlsZGVyCgA0AAMIADgBAB10aGUgaW1hZ2UgaGFzIG5vIEpEQkMgZHJpdmVyIAoANAA6DAA7ADwBAAZhcHBlbmQBAC0oTGphdmEvbGFuZy9TdHJpbmc7KUxqYXZhL2xhbmcvU3RyaW5nQnVpbGRlcjsKADIAPgwAPwBAAQAKZ2V0TWVzc2FnZQEAFCgpTGphdmEvbGFuZy9TdHJpbmc7CABCAQAWOyBhZGQgaXRzIGphciB0byBsaWJzLwoANABEDABFAEABAAh0b1N0cmluZwoARwBIBwBJDABKAEsBABBqYXZhL2xhbmcvU3lzdGVtAQAEZXhpdAEABChJKVYIAE0BAAAIAE8BABF3YWl0LWZvci1yZWdpc3RyeQoAGABRDABSAAYBAA1yZWFjaFJlZ2lzdHJ5CQAYAFQMAFUAVgEAA1VSTAEAEkxqYXZhL2xhbmcvU3RyaW5nOwoAGABYDABZAFoBAAtpc0luVGhpc1BvZAEAFShMamF2YS9sYW5nL1N0cmluZzspWggAXAEAD3dhaXQtZm9yLXNjaGVtYQoAGABeDABfAGABAA1yZWFjaERhdGFiYXNlAQAEKFopVgkARwBiDABjAGQBAANvdXQBABVMamF2YS9pby9QcmludFN0cmVhbTsIAGYBAAl3YWl0aW5nOiAKAGgAaQcAagwAawAmAQATamF2YS9pby9QcmludFN0cmVhbQEAB3ByaW50bG4FAAAAAAAAB9AKAG8AcAcAcQwAcgBzAQAQamF2YS9sYW5nL1RocmVhZAEABXNsZWVwAQAEKEopVggAdQEAOmpkYmM6aDI6Lip8KC4qLy8pPyhsb2NhbGhvc3R8MTI3XC4wXC4wXC4xfFxbOjoxXSkoWzovXS4qKT8KAAgAdwwAeABaAQAHbWF0Y2hlcwoAGAB6DAB7AHwBAAdjb25uZWN0AQAXKClMamF2YS9zcWwvQ29ubmVjdGlvbjsIAH4BAAx0X2RzX3ZlcnNpb24KABgAgAwAgQCCAQADaGFzAQAqKExqYXZhL3NxbC9Db25uZWN0aW9uO0xqYXZhL2xhbmcvU3RyaW5nOylaCACEAQAmdGhlIGRhdGFiYXNlIGhhcyBubyB0YWJsZSB0X2RzX3ZlcnNpb24KACcAhgwABQAmCACIAQAYdXBrZWVwX3NjaGVtYV91bmZpbmlzaGVkCACKAQBMdGhlIHNjaGVtYSBKb2IgaGFzIG5vdCBmaW5pc2hlZCwgYXMgdGhlIHRhYmxlIHVwa2VlcF9zY2hlbWFfdW5maW5pc2hlZCBzaG93cwsAjACNBwCODACPAAYBABNqYXZhL3NxbC9Db25uZWN0aW9uAQAFY2xvc2UHAJEBABNqYXZhL2xhbmcvVGhyb3dhYmxlCgCQAJMMAJQAlQEADWFkZFN1cHByZXNzZWQBABgoTGphdmEvbGFuZy9UaHJvd2FibGU7KVYIAJcBACFSRUdJU1RSWV9aT09LRUVQRVJfQ09OTkVDVF9TVFJJTkcKABgAmQwAmgCbAQADZW52AQAmKExqYXZhL2xhbmcvU3RyaW5nOylMamF2YS9sYW5nL1N0cmluZzsIAJ0BAAEvCgAIAJ8MAKAAoQEABXNwbGl0AQAnKExqYXZhL2xhbmcvU3RyaW5nOylbTGphdmEvbGFuZy9TdHJpbmc7CACjAQANUkVHSVNUUllfVFlQRQgApQEACnx6b29rZWVwZXIIAKcBAAEsCACpAQAUKC4qPykoPzo6KFxkezEsNX0pKT8KAKsArAcArQwArgCvAQAXamF2YS91dGlsL3JlZ2V4L1BhdHRlcm4BAAdjb21waWxlAQAtKExqYXZhL2xhbmcvU3RyaW5nOylMamF2YS91dGlsL3JlZ2V4L1BhdHRlcm47CgAIALEMALIAQAEABHRyaW0KAKsAtAwAtQC2AQAHbWF0Y2hlcgEAMyhMamF2YS9sYW5nL0NoYXJTZXF1ZW5jZTspTGphdmEvdXRpbC9yZWdleC9NYXRjaGVyOwoAuAC5BwC6DAB4ALsBABdqYXZhL3V0aWwvcmVnZXgvTWF0Y2hlcgEAAygpWgoAuAC9DAC+AL8BAAVncm91cAEAFShJKUxqYXZhL2xhbmcvU3RyaW5nOwoAwQDCBwDDDADEAMUBABFqYXZhL2xhbmcvSW50ZWdlcgEACHBhcnNlSW50AQAVKExqYXZhL2xhbmcvU3RyaW5nOylJBwDHAQAPamF2YS9uZXQvU29ja2V0CgDGAAMHAMoBABpqYXZhL25ldC9JbmV0U29ja2V0QWRkcmVzcwoAyQDMDAAFAM0BABYoTGphdmEvbGFuZy9TdHJpbmc7SSlWCgDGAM8MAHsA0AEAHChMamF2YS9uZXQvU29ja2V0QWRkcmVzcztJKVYIANIBABd6b29rZWVwZXIuY2xpZW50LnNlY3VyZQoA1ADVBwDWDADXAFoBABFqYXZhL2xhbmcvQm9vbGVhbgEACmdldEJvb2xlYW4IANkBABlSRUdJU1RSWV9aT09LRUVQRVJfRElHRVNUCgAIANsMANwAuwEAB2lzRW1wdHkKAAgA3gwA3wAMAQAGbGVuZ3RoCgAIAOEMAOIAvwEACXN1YnN0cmluZwgA5AEAAi8kCgAIAOYMAOcA6AEACnJlcGxhY2VBbGwBADgoTGphdmEvbGFuZy9TdHJpbmc7TGphdmEvbGFuZy9TdHJpbmc7KUxqYXZhL2xhbmcvU3RyaW5nOwoAGADqDADrAOwBAAttYWtlUGFyZW50cwEAJihMamF2YS9uZXQvU29ja2V0O0xqYXZhL2xhbmcvU3RyaW5nOylWCgDGAI0IAO8BABhubyBab29LZWVwZXIgYW5zd2VycyBhdCAKACkAhgoAxgDyDADzAEsBAAxzZXRTb1RpbWVvdXQKAPUA9gcA9wwA+AD5AQATamF2YS9uaW8vQnl0ZUJ1ZmZlcgEACGFsbG9jYXRlAQAYKEkpTGphdmEvbmlvL0J5dGVCdWZmZXI7CgD1APsMAPwA+QEABnB1dEludAoA9QD+DAD/AQABAAdwdXRMb25nAQAYKEopTGphdmEvbmlvL0J5dGVCdWZmZXI7CgD1AQIMAQMBBAEAA3B1dAEAGShbQilMamF2YS9uaW8vQnl0ZUJ1ZmZlcjsKABgBBgwBBwEIAQADYXNrAQApKExqYXZhL25ldC9Tb2NrZXQ7TGphdmEvbmlvL0J5dGVCdWZmZXI7KVYKAEcBCgwBCwEMAQAGZ2V0ZW52AQARKClMamF2YS91dGlsL01hcDsIAQ4BABxSRUdJU1RSWV9aT09LRUVQRVJfTkFNRVNQQUNFCAEQAQAQZG9scGhpbnNjaGVkdWxlcgsBEgETBwEUDAEVARYBAA1qYXZhL3V0aWwvTWFwAQAMZ2V0T3JEZWZhdWx0AQA4KExqYXZhL2xhbmcvT2JqZWN0O0xqYXZhL2xhbmcvT2JqZWN0OylMamF2YS9sYW5nL09iamVjdDsIARgBAAYvbm9kZXMIARoBAAJeLwoAGAEcDAEdAR4BAAR0ZXh0AQA+KExqYXZhL25pby9CeXRlQnVmZmVyO0xqYXZhL2xhbmcvU3RyaW5nOylMamF2YS9uaW8vQnl0ZUJ1ZmZlcjsIASABAAV3b3JsZAgBIgEABmFueW9uZQoA9QEkDAElAAwBAAhwb3NpdGlvbgoAxgEnDAEoASkBAA9nZXRPdXRwdXRTdHJlYW0BABgoKUxqYXZhL2lvL091dHB1dFN0cmVhbTsKAPUBKwwBLAEtAQAFYXJyYXkBAAQoKVtCCgD1AS8MAQMBMAEAGyhbQklJKUxqYXZhL25pby9CeXRlQnVmZmVyOwoBMgEzBwE0DAE1ATYBABRqYXZhL2lvL091dHB1dFN0cmVhbQEABXdyaXRlAQAFKFtCKVYHATgBABdqYXZhL2lvL0RhdGFJbnB1dFN0cmVhbQoAxgE6DAE7ATwBAA5nZXRJbnB1dFN0cmVhbQEAFygpTGphdmEvaW8vSW5wdXRTdHJlYW07CgE3AT4MAAUBPwEAGChMamF2YS9pby9JbnB1dFN0cmVhbTspVgoBNwFBDAFCAAwBAAdyZWFkSW50AwABAAAIAUUBAA1ub3QgWm9vS2VlcGVyCgE3AUcMAUgBNgEACXJlYWRGdWxseQgBSgEABVVURi04CgAIAUwMAU0BTgEACGdldEJ5dGVzAQAWKExqYXZhL2xhbmcvU3RyaW5nOylbQggBUAEAIURST1AgVEFCTEUgSUYgRVhJU1RTIHRfZHNfdmVyc2lvbgoAGAFSDAFTAVQBAAdleGVjdXRlAQAqKExqYXZhL3NxbC9Db25uZWN0aW9uO0xqYXZhL2xhbmcvU3RyaW5nOylWCAFWAQASdF9lc2NoZWR1bGVyX3F1ZXVlCAFYAQA6Q1JFQVRFIFRBQkxFIHVwa2VlcF9zY2hlbWFfdW5maW5pc2hlZCAoaWQgaW50IFBSSU1BUlkgS0VZKQcBWgEADGphdmEvaW8vRmlsZQgBXAEAFGJpbi9jcmVhdGUtc2NoZW1hLnNoCgFZAIYKAVkBXwwBYAC7AQAGZXhpc3RzCAFiAQAbdG9vbHMvYmluL3VwZ3JhZGUtc2NoZW1hLnNoBwFkAQAYamF2YS9sYW5nL1Byb2Nlc3NCdWlsZGVyCAFmAQAEYmFzaAoBYwFoDAAFACIKAWMBagwBawFsAQAJaW5oZXJpdElPAQAcKClMamF2YS9sYW5nL1Byb2Nlc3NCdWlsZGVyOwoBYwFuDAFvAXABAAVzdGFydAEAFSgpTGphdmEvbGFuZy9Qcm9jZXNzOwoBcgFzBwF0DAF1AAwBABFqYXZhL2xhbmcvUHJvY2VzcwEAB3dhaXRGb3ILAIwBdwwBeAF5AQALZ2V0TWV0YURhdGEBAB0oKUxqYXZhL3NxbC9EYXRhYmFzZU1ldGFEYXRhOwsBewF8BwF9DAF+AEABABlqYXZhL3NxbC9EYXRhYmFzZU1ldGFEYXRhAQAWZ2V0RGF0YWJhc2VQcm9kdWN0TmFtZQoACAGADAGBAEABAAt0b0xvd2VyQ2FzZQoAGAGDDAGEAJsBAAlsYXN0VGFibGUIAYYBACp0aGUgc2NoZW1hIGlzIGluY29tcGxldGU6IGl0IGhhcyBubyB0YWJsZSAIAYgBACouIFJlc3RvcmUgdGhlIGRhdGFiYXNlLCBvciBlbXB0eSBhIG5ldyBvbmUIAYoBAC1EUk9QIFRBQkxFIElGIEVYSVNUUyB1cGtlZXBfc2NoZW1hX3VuZmluaXNoZWQIAYwBABYvc3FsL2RvbHBoaW5zY2hlZHVsZXJfCAGOAQAHbWFyaWFkYggBkAEABW15c3FsCgAIAZIMAZMBlAEAB3JlcGxhY2UBAEQoTGphdmEvbGFuZy9DaGFyU2VxdWVuY2U7TGphdmEvbGFuZy9DaGFyU2VxdWVuY2U7KUxqYXZhL2xhbmcvU3RyaW5nOwgBlgEABC5zcWwKAZgBmQcBmgwBmwGcAQAPamF2YS9sYW5nL0NsYXNzAQATZ2V0UmVzb3VyY2VBc1N0cmVhbQEAKShMamF2YS9sYW5nL1N0cmluZzspTGphdmEvaW8vSW5wdXRTdHJlYW07CAGeAQAXdGhlIHRvb2xzIGltYWdlIGhhcyBubyAIAaABABwgdG8gY2hlY2sgdGhlIHNjaGVtYSBhZ2FpbnN0CAGiAQA3KD9pbSleXHMqQ1JFQVRFIFRBQkxFXHMrKD86SUYgTk9UIEVYSVNUU1xzKyk/W2AiXT8oXHcrKQcBpAEAEWphdmEvdXRpbC9TY2FubmVyCgGjAaYMAAUBpwEAKihMamF2YS9pby9JbnB1dFN0cmVhbTtMamF2YS9sYW5nL1N0cmluZzspVggBqQEAAlxBCgGjAasMAawBrQEADHVzZURlbGltaXRlcgEAJyhMamF2YS9sYW5nL1N0cmluZzspTGphdmEvdXRpbC9TY2FubmVyOwoBowGvDAGwAEABAARuZXh0CgC4AbIMAbMAuwEABGZpbmQIAbUBAA5BRE1JTl9QQVNTV09SRAoAGAG3DAG4AU4BAAtyYXdWYXJpYWJsZQgBugEALnRoZSBwYXNzd29yZCBpbiBhZG1pbl9wYXNzd29yZF9zZWNyZXQgaXMgZW1wdHkIAbwBAAUlMDMyeAcBvgEAFGphdmEvbWF0aC9CaWdJbnRlZ2VyCAHAAQADTUQ1CgHCAcMHAcQMAcUBxgEAG2phdmEvc2VjdXJpdHkvTWVzc2FnZURpZ2VzdAEAC2dldEluc3RhbmNlAQAxKExqYXZhL2xhbmcvU3RyaW5nOylMamF2YS9zZWN1cml0eS9NZXNzYWdlRGlnZXN0OwoBwgHIDAHJAcoBAAZkaWdlc3QBAAYoW0IpW0IKAb0BzAwABQHNAQAGKElbQilWCgAIAc8MAdAB0QEABmZvcm1hdAEAOShMamF2YS9sYW5nL1N0cmluZztbTGphdmEvbGFuZy9PYmplY3Q7KUxqYXZhL2xhbmcvU3RyaW5nOwgB0wEAGiBXSEVSRSB1c2VyX25hbWUgPSAnYWRtaW4nCwCMAdUMAdYAYAEADXNldEF1dG9Db21taXQIAdgBABhTRUxFQ1QgaWQgRlJPTSB0X2RzX3VzZXIIAdoBABcgQU5EIHVzZXJfcGFzc3dvcmQgPD4gPwgB3AEAK0RFTEVURSBGUk9NIHRfZHNfc2Vzc2lvbiBXSEVSRSB1c2VyX2lkIElOICgIAd4BAAEpCgAYAeAMAeEB4gEABnVwZGF0ZQEAPChMamF2YS9zcWwvQ29ubmVjdGlvbjtMamF2YS9sYW5nL1N0cmluZztMamF2YS9sYW5nL1N0cmluZzspSQgB5AEAJlVQREFURSB0X2RzX3VzZXIgU0VUIHVzZXJfcGFzc3dvcmQgPSA/CAHmAQBOdGhlIGRhdGFiYXNlIGhhcyBubyB1c2VyIGFkbWluOyByZW1vdmUgYWRtaW5fcGFzc3dvcmRfc2VjcmV0IGlmIGl0IHdhcyByZW5hbWVkCwCMAegMAekABgEABmNvbW1pdAcB6wEAFGphdmEvdXRpbC9Qcm9wZXJ0aWVzCgHqAAMHAe4BABdqYXZhL2lvL0ZpbGVJbnB1dFN0cmVhbQoB7QCGCgHqAfEMAfIBPwEABGxvYWQIAfQBABIvY29tbW9uLnByb3BlcnRpZXMKAZgB9gwB9wH4AQALZ2V0UmVzb3VyY2UBACIoTGphdmEvbGFuZy9TdHJpbmc7KUxqYXZhL25ldC9VUkw7CgH6AfsHAfwMAf0B/gEAEGphdmEvdXRpbC9BcnJheXMBAAtjb3B5T2ZSYW5nZQEAKihbTGphdmEvbGFuZy9PYmplY3Q7SUkpW0xqYXZhL2xhbmcvT2JqZWN0OwcCAAEAE1tMamF2YS9sYW5nL1N0cmluZzsJAgICAwcCBAwCBQIGAQAQamF2YS91dGlsL0xvY2FsZQEABFJPT1QBABJMamF2YS91dGlsL0xvY2FsZTsKAAgCCAwCCQIKAQALdG9VcHBlckNhc2UBACYoTGphdmEvdXRpbC9Mb2NhbGU7KUxqYXZhL2xhbmcvU3RyaW5nOwoACAIMDAGTAg0BABYoQ0MpTGphdmEvbGFuZy9TdHJpbmc7CgHqAg8MAhACEQEAC3NldFByb3BlcnR5AQA4KExqYXZhL2xhbmcvU3RyaW5nO0xqYXZhL2xhbmcvU3RyaW5nOylMamF2YS9sYW5nL09iamVjdDsHAhMBABhqYXZhL2lvL0ZpbGVPdXRwdXRTdHJlYW0KAhIAhgoB6gIWDAIXAhgBAAVzdG9yZQEAKyhMamF2YS9pby9PdXRwdXRTdHJlYW07TGphdmEvbGFuZy9TdHJpbmc7KVYKATIAjQgCGwEAI1NQUklOR19EQVRBU09VUkNFX0RSSVZFUl9DTEFTU19OQU1FCgGYAh0MAh4CHwEAB2Zvck5hbWUBACUoTGphdmEvbGFuZy9TdHJpbmc7KUxqYXZhL2xhbmcvQ2xhc3M7CgIhAiIHAiMMAiQASwEAFmphdmEvc3FsL0RyaXZlck1hbmFnZXIBAA9zZXRMb2dpblRpbWVvdXQIAiYBABpTUFJJTkdfREFUQVNPVVJDRV9VU0VSTkFNRQgCKAEAGlNQUklOR19EQVRBU09VUkNFX1BBU1NXT1JECgIhAioMAisCLAEADWdldENvbm5lY3Rpb24BAE0oTGphdmEvbGFuZy9TdHJpbmc7TGphdmEvbGFuZy9TdHJpbmc7TGphdmEvbGFuZy9TdHJpbmc7KUxqYXZhL3NxbC9Db25uZWN0aW9uOwgCLgEADlNFTEVDVCAxIEZST00gCAIwAQAMIFdIRVJFIDEgPSAwCgAnAjIMAjMAQAEAC2dldFNRTFN0YXRlCgAIAjUMAjYCNwEAB3ZhbHVlT2YBACYoTGphdmEvbGFuZy9PYmplY3Q7KUxqYXZhL2xhbmcvU3RyaW5nOwgCOQEADjQyUDAxfDQyUzBbMjRdCwCMAjsMAjwCPQEAD2NyZWF0ZVN0YXRlbWVudAEAFigpTGphdmEvc3FsL1N0YXRlbWVudDsLAj8CQAcCQQwBUwBaAQASamF2YS9zcWwvU3RhdGVtZW50CwI/AI0LAIwCRAwCRQJGAQAQcHJlcGFyZVN0YXRlbWVudAEAMChMamF2YS9sYW5nL1N0cmluZzspTGphdmEvc3FsL1ByZXBhcmVkU3RhdGVtZW50OwsCSAJJBwJKDAJLAkwBABpqYXZhL3NxbC9QcmVwYXJlZFN0YXRlbWVudAEACXNldFN0cmluZwEAFihJTGphdmEvbGFuZy9TdHJpbmc7KVYLAkgCTgwCTwAMAQANZXhlY3V0ZVVwZGF0ZQsCSACNCAJSAQASL3Byb2Mvc2VsZi9lbnZpcm9uCgJUAlUHAlYMAlcCWAEAE2phdmEvbmlvL2ZpbGUvUGF0aHMBAANnZXQBADsoTGphdmEvbGFuZy9TdHJpbmc7W0xqYXZhL2xhbmcvU3RyaW5nOylMamF2YS9uaW8vZmlsZS9QYXRoOwoCWgJbBwJcDAJdAl4BABNqYXZhL25pby9maWxlL0ZpbGVzAQAMcmVhZEFsbEJ5dGVzAQAYKExqYXZhL25pby9maWxlL1BhdGg7KVtCCAJgAQAKSVNPLTg4NTktMQoACAJiDAAFAmMBABcoW0JMamF2YS9sYW5nL1N0cmluZzspVggCZQEAAsCACAJnAQABPQoACAJpDAJqAFoBAApzdGFydHNXaXRoCgJsAEQHAm0BABNqYXZhL2xhbmcvRXhjZXB0aW9uCgJsAD4IAnABAA5kYXRhc291cmNlLnVybAkARwJyDAJzAGQBAANlcnIIAnUBABVTUFJJTkdfREFUQVNPVVJDRV9VUkwBAApVTkZJTklTSEVEAQANQ29uc3RhbnRWYWx1ZQEABENvZGUBAARtYWluAQANU3RhY2tNYXBUYWJsZQEACkV4Y2VwdGlvbnMHAn0BABNqYXZhL2lvL0lucHV0U3RyZWFtBwJ/AQACW0IBAAg8Y2xpbml0PgAhABgAAgAAAAIAGAJ2AFYAAQJ3AAAAAgCHABgAVQBWAAAAFgABAAUABgABAngAAAARAAEAAQAAAAUqtwABsQAAAAAACQJ5ACIAAgJ4AAABAQACAAMAAAC7KgMyTAI9K7YAB6sAAAAASQAAAAOK/+QkAAAAMJpzUlEAAAA+//6yYAAAACIrEg22AA+ZACEDPacAHCsSE7YAD5kAEwQ9pwAOKxIVtgAPmQAFBT0cqgAAAAAAAC8AAAAAAAAAAgAAABwAAAAiAAAAKLgAF6cAFrgAHKcAECq4AB+nAAkqAzK4ACOnAC1MK7gAK7gAL6cAIky7ADRZtwA2Eje2ADkrtgA9tgA5EkG2ADm2AEO4AC8DuABGsQADAAAAiQCMACcAAACJAIwAKQAAAIkAlwAyAAECegAAABwADP0ALAcACAENDQocBQUG+QAFQgcCbEoHADIeAnsAAAAEAAECbAAIACUAJgACAngAAACOAAQAAwAAAFgSTEwqEk62AA+ZAAm4AFCnABWyAFO4AFeaAAwqElu2AA+4AF2xTSy4ACsrtgAPmgAhsgBhuwA0WbcANhJltgA5LLgAK1lMtgA5tgBDtgBnFABsuABup/+uAAIAAwAkACUAJwADACQAJQApAAECegAAABQABfwAAwcACA4RQAcCbPwAKQcCbAJ7AAAABAABAmwACABZAFoAAQJ4AAAAEwACAAEAAAAHKhJ0tgB2rAAAAAAACABfAGAAAgJ4AAAAmgADAAQAAABWuAB5TBqZABYrEn24AH+aAA27ACdZEoO3AIW/GpkAFisSh7gAf5kADbsAJ1kSibcAhb8rxgAiK7kAiwEApwAZTSvGABIruQCLAQCnAAlOLC22AJIsv7EAAgAEADIAPwCQAEQASgBNAJAAAQJ6AAAAIgAG/AAbBwCMFkwHAJD/AA0AAwEHAIwHAJAAAQcAkAX5AAECewAAAAQAAQJsAAgAUgAGAAICeAAAAZoABQALAAAA8hKWuACYSyoSnLYAngMyTBKiuACYEqS2AHaZAAoruABXmQAEsSsSprYAnk0svj4DNgQVBB2iAKMsFQQyOgUSqLgAqhkFtgCwtgCzOgYZBrYAt1cZBgW2ALzHAAkRCIWnAAwZBgW2ALy4AMA2B7sAxlm3AMg6CBkIuwDJWRkGBLYAvBUHtwDLEROItgDOEtG4ANOaACIS2LgAmLYA2pkAFxkIKiu2AN22AOAS4xJMtgDluADpGQi2AO2xOgkZCLYA7acADDoKGQkZCrYAkhkJvzoIhAQBp/9duwApWbsANFm3ADYS7rYAOSu2ADm2AEO3APC/AAQAdQCzALkAkAC7AMAAwwCQAGwAuADPACkAuQDPAM8AKQABAnoAAAB2AAv9ACMHAAgHAAgA/gAMBwH/AQH9AC8HAAgHALhIAf0ASAEHAMZFBwCQ/wAJAAoHAAgHAAgHAf8BAQcACAcAuAEHAMYHAJAAAQcAkAj/AAIACAcACAcACAcB/wEBBwAIBwC4AQABBwAp/wAHAAIHAAgHAAgAAAJ7AAAABAABACkACADrAOwAAgJ4AAABLgAEAAkAAADyKhE6mLYA8SoQLLgA9AO2APoJtgD9EXUwtgD6CbYA/RAQtgD6EBC8CLYBAbgBBbgBCRMBDRMBD7kBEQMAwAAITStOuwA0WbcANiy2ADkTARe2ADm2AEMTARkSTLYA5RKctgCeOgQZBL42BQM2BhUGFQWiAGkZBBUGMjoHuwA0WbcANi22ADkSnLYAORkHtgA5tgBDThBABy22AN1oYLgA9AS2APoEtgD6OggZCC24ARsDtgD6BLYA+hAftgD6VyoZCBMBH7gBGxMBIbgBGwO2APq4AQWEBgGn/5YqEAi4APQFtgD6EPW2APq4AQWnAAU6BLEAAQBCAOwA7wApAAECegAAACIABP8AbQAHBwDGBwAIBwAIBwAIBwH/AQEAAPgAbFQHACkBAnsAAAAEAAEAKQAIAQcBCAACAngAAAByAAUABQAAAFUrtgEjPSq2ASYHHGC4APQctgD6K7YBKgMctgEutgEqtgExuwE3WSq2ATm3AT1OLbYBQDYEFQSbAAsVBBMBQ6QADrsAKVkTAUS3APC/LRUEvAi2AUaxAAAAAQJ6AAAACwAC/gBBAQcBNwEKAnsAAAAEAAEAKQAIAR0BHgACAngAAAAfAAIAAwAAABMrEwFJtgFLTSosvrYA+iy2AQGwAAAAAAJ7AAAABAABACkACAAbAAYAAgJ4AAABjgAGAAUAAAD9uAB5SyoSh7gAf5kADSoTAU+4AVGnAB0qEn24AH+aABQqEwFVuAB/mgAKKhMBV7gBUSrGACIquQCLAQCnABlMKsYAEiq5AIsBAKcACU0rLLYAkiu/uwFZWRMBW7cBXbYBXpkACRMBW6cABhMBYUu7AWNZBb0ACFkDEwFlU1kEKlO3AWe2AWm2AW22AXE8G5kABxu4AEa4AHlNLLkBdgEAuQF6AQC2AX+4AYJOLC24AH+aACC7ADRZtwA2EwGFtgA5LbYAORMBh7YAObYAQ7gALywTAYm4AVEsxgAkLLkAiwEApwAbTizGABQsuQCLAQCnAAs6BC0ZBLYAki2/sQAEAAQAMQA+AJAAQwBJAEwAkACZANcA5ACQAOkA7wDyAJAAAQJ6AAAAXwAO/AAXBwCMGUwHAJD/AA0AAgcAjAcAkAABBwCQBfkAARVCBwAI/QAnBwAIAf0AOgcAjAcACP8AEwADBwAIAQcAjAABBwCQ/wANAAQHAAgBBwCMBwCQAAEHAJAH+QABAnsAAAAEAAECbAAIAYQAmwABAngAAACwAAUABgAAAIa7ADRZtwA2EwGLtgA5KhMBjRMBj7YBkbYAORMBlbYAObYAQ0wSfU0SGCu2AZdOLccAILsANFm3ADYTAZ22ADkrtgA5EwGftgA5tgBDuAAvEwGhuACqOgQZBLsBo1ktEwFJtwGlEwGotgGqtgGutgCzOgUZBbYBsZkADRkFBLYAvE2n//EssAAAAAECegAAABgAA/4ATwcACAcACAcCfP0AIgcAqwcAuBEACAAeAAYAAgJ4AAABQgAJAAYAAADPEwG0uAG2Syq+mgAJEwG5uAAvEwG7BL0AAlkDuwG9WQQTAb+4AcEqtgHHtwHLU7gBzkwTAdJNuAB5Ti0DuQHUAgC7ADRZtwA2EwHXtgA5LLYAORMB2bYAObYAQzoELbsANFm3ADYTAdu2ADkZBLYAORMB3bYAObYAQyu4Ad9XLbsANFm3ADYTAeO2ADkstgA5tgBDK7gB35oACRMB5bgALy25AecBAC3GACctuQCLAQCnAB46BC3GABUtuQCLAQCnAAw6BRkEGQW2AJIZBL+xAAIAOgCmALMAkAC5AL8AwgCQAAECegAAAFEABvwAEgcCfv8AjQAFBwJ+BwAIBwAIBwCMBwAIAAD/ABIABAcCfgcACAcACAcAjAABBwCQ/wAOAAUHAn4HAAgHAAgHAIwHAJAAAQcAkAj5AAICewAAAAQAAQJsAAgAIQAiAAICeAAAAQoABQAGAAAAp7sB6lm3AexMuwFZWSoEMrcBXbYBXpkAFCu7Ae1ZKgQytwHvtgHwpwAaEhgTAfO2AfXGAA8rEhgTAfO2AZe2AfAqBiq+uAH5wAH/TSy+PgM2BBUEHaIAKCwVBDI6BSsZBRkFsgIBtgIHEC4QX7YCC7gAmLYCDleEBAGn/9i7AhJZKgUytwIUTSssAbYCFSy2AhmnABVOLLYCGacACzoELRkEtgCSLb+xAAIAhwCNAJQAkACVAJkAnACQAAECegAAAEEACPwAKQcB6hb+ABAHAf8BAfgAKv8AFwADBwH/BwHqBwEyAAEHAJD/AAcABAcB/wcB6gcBMgcAkAABBwCQB/kAAQJ7AAAABAABACkACAB7AHwAAgJ4AAAAQwADAAAAAAAuEwIauACYtgDamgANEwIauACYuAIcVxAKuAIgsgBTEwIluACYEwInuACYuAIpsAAAAAECegAAAAMAARYCewAAAAYAAgAnADIACACBAIIAAgJ4AAAAWwADAAMAAAA1KrsANFm3ADYTAi22ADkrtgA5EwIvtgA5tgBDuAFRBKxNLLYCMbgCNBMCOLYAdpkABQOsLL8AAQAAAB8AIAAnAAECegAAAAwAAmAHACf8ABIHACcCewAAAAQAAQAnAAgBUwFUAAICeAAAAIYAAgAFAAAANSq5AjoBAE0sK7kCPgIAVyzGACQsuQJCAQCnABtOLMYAFCy5AkIBAKcACzoELRkEtgCSLb+xAAIABwAPABwAkAAhACcAKgCQAAECegAAAC8ABP8AHAADBwCMBwAIBwI/AAEHAJD/AA0ABAcAjAcACAcCPwcAkAABBwCQB/kAAQJ7AAAABAABACcACAHhAeIAAgJ4AAAAmwADAAYAAABAKiu5AkMCAE4tBCy5AkcDAC25Ak0BADYELcYACS25AlABABUErDoELcYAFS25AlABAKcADDoFGQQZBbYAkhkEvwACAAgAGAAlAJAAKwAxADQAkAABAnoAAAA5AAT9ACIHAkgB/wACAAQHAIwHAAgHAAgHAkgAAQcAkP8ADgAFBwCMBwAIBwAIBwJIBwCQAAEHAJAIAnsAAAAEAAEAJwAIAbgBTgACAngAAACFAAQABQAAAGW7AAhZEwJRA70ACLgCU7gCWRMCX7cCYRMCZLYAnkwrvj0DPh0cogA8Kx0yOgQZBLsANFm3ADYqtgA5EwJmtgA5tgBDtgJomQAVGQQqtgDdBGC2AOATAl+2AUuwhAMBp//FA7wIsAAAAAECegAAAA4AA/4AIwcB/wEBN/gABQJ7AAAABAABACkACACaAJsAAQJ4AAAAGwADAAEAAAAPuAEJKhJMuQERAwDAAAiwAAAAAAAIAC0ALgABAngAAAA6AAMAAQAAACGyAFO2ANqZAAoqtgJrpwATKrYCbrgCNLIAUxMCb7YBkbAAAAABAnoAAAAHAAIQTwcACAAIADEAJgABAngAAAAYAAIAAQAAAAyyAnEqtgBnBLgARrEAAAAAAAgCgAAGAAECeAAAABYAAQAAAAAAChMCdLgAmLMAU7EAAAAAAAA=}
kind: Secret
metadata:
  annotations: {upkeep.dev/owner: DSAlert/alert-full, upkeep.dev/rendering: e55df7ec6d1781e7dc60ddcc3f56d7db}
  labels: {app.kubernetes.io/managed-by: upkeep, team: data}
  name: ds-alert-setup
  namespace: full
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {example.com/contact: data, upkeep.dev/owner: DSAlert/alert-full, upkeep.dev/rendering: a9a5ac43a2f62d36dd37f4a80664c6ea}
  labels: {app.kubernetes.io/managed-by: upkeep, team: data}
  name: ds-alert-deployment
  namespace: full
spec:
  replicas: 2
  selector:
    matchLabels: {app: ds-alert}
  template:
    metadata:
      annotations: {upkeep.dev/datasource: 45fa34b7d9c5a3a2}
      labels: {app: ds-alert, team: data}
    spec:
      affinity:
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - preference:
              matchExpressions:
              - key: example.com/pool
                operator: NotIn
                values: [batch]
              matchFields:
              - key: metadata.name
                operator: NotIn
                values: [retired]
            weight: 10
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: example.com/pool
                operator: NotIn
                values: [batch]
              matchFields:
              - key: metadata.name
                operator: NotIn
                values: [retired]
        podAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchExpressions:
                - key: tier
                  operator: NotIn
                  values: [batch]
                matchLabels: {app: ds-api}
              matchLabelKeys: [track]
              mismatchLabelKeys: [tenant]
              namespaceSelector:
                matchExpressions:
                - key: tier
                  operator: NotIn
                  values: [batch]
                matchLabels: {app: ds-api}
              namespaces: [full]
              topologyKey: kubernetes.io/hostname
            weight: 20
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchExpressions:
              - key: tier
                operator: NotIn
                values: [batch]
              matchLabels: {app: ds-api}
            matchLabelKeys: [track]
            mismatchLabelKeys: [tenant]
            namespaceSelector:
              matchExpressions:
              - key: tier
                operator: NotIn
                values: [batch]
              matchLabels: {app: ds-api}
            namespaces: [full]
            topologyKey: kubernetes.io/hostname
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchExpressions:
                - key: tier
                  operator: NotIn
                  values: [batch]
                matchLabels: {app: ds-api}
              matchLabelKeys: [track]
              mismatchLabelKeys: [tenant]
              namespaceSelector:
                matchExpressions:
                - key: tier
                  operator: NotIn
                  values: [batch]
                matchLabels: {app: ds-api}
              namespaces: [full]
              topologyKey: kubernetes.io/hostname
            weight: 30
          requiredDuringSchedulingIgnoredDuringExecution:
          - labelSelector:
              matchExpressions:
              - key: tier
                operator: NotIn
                values: [batch]
              matchLabels: {app: ds-api}
            matchLabelKeys: [track]
            mismatchLabelKeys: [tenant]
            namespaceSelector:
              matchExpressions:
              - key: tier
                operator: NotIn
                values: [batch]
              matchLabels: {app: ds-api}
            namespaces: [full]
            topologyKey: example.com/rack
      containers:
      - env:
        - {name: REGISTRY_ZOOKEEPER_CONNECT_STRING, value: 'zookeeper:2181'}
        - {name: SPRING_DATASOURCE_DRIVER_CLASS_NAME, value: org.postgresql.Driver}
        - {name: SPRING_DATASOURCE_URL, value: 'jdbc:postgresql://postgres/ds'}
        - {name: SPRING_DATASOURCE_USERNAME, value: ds}
        - name: SPRING_DATASOURCE_PASSWORD
          valueFrom:
            secretKeyRef: {key: password, name: ds-alert-datasource}
        - {name: DATABASE, value: postgresql}
        - {name: SPRING_PROFILES_ACTIVE, value: postgresql}
        - name: POD_NAME
          valueFrom:
            fieldRef: {fieldPath: metadata.name}
        - {name: MANAGEMENT_ENDPOINTS_WEB_EXPOSURE_INCLUDE, value: 'health,metrics,prometheus'}
        - {name: REGISTRY_ZOOKEEPER_BLOCK_UNTIL_CONNECTED, value: 30s}
        - {name: MODE, value: last}
        - name: COLOUR
          valueFrom:
            configMapKeyRef: {key: colour, name: options, optional: true}
        - name: PASSWORD
          valueFrom:
            secretKeyRef: {key: password, name: login, optional: false}
        - name: POD
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: metadata.name}
        - name: MEMORY
          valueFrom:
            resourceFieldRef: {containerName: ds-api, divisor: 1Mi, resource: limits.memory}
        image: example/scheduler-server:3.2.2
        imagePullPolicy: IfNotPresent
        lifecycle:
          preStop:
            exec:
              command:
              - bash
              - -c
              - |
                for process in /proc/[0-9]*; do
                  mapfile -d '' words < "$process/cmdline" || continue
                  if [[ ${words[0]} == *java && " ${words[*]}" == *" org.apache.dolphinscheduler."*Server* ]]; then
                    kill "${process#/proc/}"
                    while [[ -e $process/exe ]]; do sleep 0.2; done
                  fi
                done
        livenessProbe:
          httpGet: {path: /actuator/health/liveness, port: 50053}
          periodSeconds: 30
          timeoutSeconds: 5
        name: ds-alert
        ports:
        - {containerPort: 50052, protocol: TCP}
        - {containerPort: 50053, protocol: TCP}
        readinessProbe:
          httpGet: {path: /actuator/health/readiness, port: 50053}
          periodSeconds: 10
          timeoutSeconds: 5
        resources:
          limits: {cpu: '1', memory: 2Gi}
          requests: {cpu: 100m, memory: 64Mi}
        startupProbe:
          failureThreshold: 200
          httpGet: {path: /actuator/health/liveness, port: 50053}
          periodSeconds: 3
          timeoutSeconds: 5
        volumeMounts:
        - {mountPath: /opt/dolphinscheduler/logs, name: ds-log, subPathExpr: $(POD_NAME)}
        - {mountPath: /opt/upkeep/setup, name: ds-setup, readOnly: true}
      initContainers:
      - command: [bash, -c, 'exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" ${JAVA_OPTS:--Xmx128m} -XX:TieredStopAtLevel=1 "$@"',
          java, -cp, '/opt/upkeep/setup:/opt/dolphinscheduler/libs/*:/opt/dolphinscheduler/conf:/opt/dolphinscheduler/alert-server/libs/*:/opt/dolphinscheduler/alert-server/conf:/opt/dolphinscheduler/alert-server/sql',
          Setup, wait-for-database]
        env:
        - {name: REGISTRY_ZOOKEEPER_CONNECT_STRING, value: 'zookeeper:2181'}
        - {name: SPRING_DATASOURCE_DRIVER_CLASS_NAME, value: org.postgresql.Driver}
        - {name: SPRING_DATASOURCE_URL, value: 'jdbc:postgresql://postgres/ds'}
        - {name: SPRING_DATASOURCE_USERNAME, value: ds}
        - name: SPRING_DATASOURCE_PASSWORD
          valueFrom:
            secretKeyRef: {key: password, name: ds-alert-datasource}
        - {name: DATABASE, value: postgresql}
        - {name: SPRING_PROFILES_ACTIVE, value: postgresql}
        - name: POD_NAME
          valueFrom:
            fieldRef: {fieldPath: metadata.name}
        - {name: MANAGEMENT_ENDPOINTS_WEB_EXPOSURE_INCLUDE, value: 'health,metrics,prometheus'}
        - {name: REGISTRY_ZOOKEEPER_BLOCK_UNTIL_CONNECTED, value: 30s}
        - {name: MODE, value: last}
        - name: COLOUR
          valueFrom:
            configMapKeyRef: {key: colour, name: options, optional: true}
        - name: PASSWORD
          valueFrom:
            secretKeyRef: {key: password, name: login, optional: false}
        - name: POD
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: metadata.name}
        - name: MEMORY
          valueFrom:
            resourceFieldRef: {containerName: ds-api, divisor: 1Mi, resource: limits.memory}
        image: example/scheduler-server:3.2.2
        imagePullPolicy: IfNotPresent
        name: wait-for-database
        resources:
          limits: {cpu: '1', memory: 2Gi}
          requests: {cpu: 100m, memory: 64Mi}
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - {mountPath: /opt/dolphinscheduler/logs, name: ds-log, subPathExpr: $(POD_NAME)}
        - {mountPath: /opt/upkeep/setup, name: ds-setup, readOnly: true}
      - command: [bash, -c, 'exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" ${JAVA_OPTS:--Xmx128m} -XX:TieredStopAtLevel=1 "$@"',
          java, -cp, '/opt/upkeep/setup:/opt/dolphinscheduler/libs/*:/opt/dolphinscheduler/conf:/opt/dolphinscheduler/alert-server/libs/*:/opt/dolphinscheduler/alert-server/conf:/opt/dolphinscheduler/alert-server/sql',
          Setup, wait-for-schema]
        env:
        - {name: REGISTRY_ZOOKEEPER_CONNECT_STRING, value: 'zookeeper:2181'}
        - {name: SPRING_DATASOURCE_DRIVER_CLASS_NAME, value: org.postgresql.Driver}
        - {name: SPRING_DATASOURCE_URL, value: 'jdbc:postgresql://postgres/ds'}
        - {name: SPRING_DATASOURCE_USERNAME, value: ds}
        - name: SPRING_DATASOURCE_PASSWORD
          valueFrom:
            secretKeyRef: {key: password, name: ds-alert-datasource}
        - {name: DATABASE, value: postgresql}
        - {name: SPRING_PROFILES_ACTIVE, value: postgresql}
        - name: POD_NAME
          valueFrom:
            fieldRef: {fieldPath: metadata.name}
        - {name: MANAGEMENT_ENDPOINTS_WEB_EXPOSURE_INCLUDE, value: 'health,metrics,prometheus'}
        - {name: REGISTRY_ZOOKEEPER_BLOCK_UNTIL_CONNECTED, value: 30s}
        - {name: MODE, value: last}
        - name: COLOUR
          valueFrom:
            configMapKeyRef: {key: colour, name: options, optional: true}
        - name: PASSWORD
          valueFrom:
            secretKeyRef: {key: password, name: login, optional: false}
        - name: POD
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: metadata.name}
        - name: MEMORY
          valueFrom:
            resourceFieldRef: {containerName: ds-api, divisor: 1Mi, resource: limits.memory}
        image: example/scheduler-server:3.2.2
        imagePullPolicy: IfNotPresent
        name: wait-for-schema
        resources:
          limits: {cpu: '1', memory: 2Gi}
          requests: {cpu: 100m, memory: 64Mi}
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - {mountPath: /opt/dolphinscheduler/logs, name: ds-log, subPathExpr: $(POD_NAME)}
        - {mountPath: /opt/upkeep/setup, name: ds-setup, readOnly: true}
      - command: [bash, -c, 'exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" ${JAVA_OPTS:--Xmx128m} -XX:TieredStopAtLevel=1 "$@"',
          java, -cp, '/opt/upkeep/setup:/opt/dolphinscheduler/libs/*:/opt/dolphinscheduler/conf:/opt/dolphinscheduler/alert-server/libs/*:/opt/dolphinscheduler/alert-server/conf:/opt/dolphinscheduler/alert-server/sql',
          Setup, wait-for-registry]
        env:
        - {name: REGISTRY_ZOOKEEPER_CONNECT_STRING, value: 'zookeeper:2181'}
        - {name: SPRING_DATASOURCE_DRIVER_CLASS_NAME, value: org.postgresql.Driver}
        - {name: SPRING_DATASOURCE_URL, value: 'jdbc:postgresql://postgres/ds'}
        - {name: SPRING_DATASOURCE_USERNAME, value: ds}
        - name: SPRING_DATASOURCE_PASSWORD
          valueFrom:
            secretKeyRef: {key: password, name: ds-alert-datasource}
        - {name: DATABASE, value: postgresql}
        - {name: SPRING_PROFILES_ACTIVE, value: postgresql}
        - name: POD_NAME
          valueFrom:
            fieldRef: {fieldPath: metadata.name}
        - {name: MANAGEMENT_ENDPOINTS_WEB_EXPOSURE_INCLUDE, value: 'health,metrics,prometheus'}
        - {name: REGISTRY_ZOOKEEPER_BLOCK_UNTIL_CONNECTED, value: 30s}
        - {name: MODE, value: last}
        - name: COLOUR
          valueFrom:
            configMapKeyRef: {key: colour, name: options, optional: true}
        - name: PASSWORD
          valueFrom:
            secretKeyRef: {key: password, name: login, optional: false}
        - name: POD
          valueFrom:
            fieldRef: {apiVersion: v1, fieldPath: metadata.name}
        - name: MEMORY
          valueFrom:
            resourceFieldRef: {containerName: ds-api, divisor: 1Mi, resource: limits.memory}
        image: example/scheduler-server:3.2.2
        imagePullPolicy: IfNotPresent
        name: wait-for-registry
        resources:
          limits: {cpu: '1', memory: 2Gi}
          requests: {cpu: 100m, memory: 64Mi}
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - {mountPath: /opt/dolphinscheduler/logs, name: ds-log, subPathExpr: $(POD_NAME)}
        - {mountPath: /opt/upkeep/setup, name: ds-setup, readOnly: true}
      priorityClassName: high
      serviceAccountName: scheduler
      tolerations:
      - {effect: NoExecute, key: example.com/spot, operator: Equal, tolerationSeconds: 60, value: 'yes'}
      volumes:
      - name: ds-log
        persistentVolumeClaim: {claimName: logs}
      - name: ds-setup
        secret: {secretName: ds-alert-setup}
