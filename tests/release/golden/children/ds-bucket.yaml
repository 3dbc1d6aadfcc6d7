apiVersion: v1
kind: Service
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-bucket, upkeep.dev/rendering: 38af6718b47c6ded27a0a28a65c4a7c4}
  labels: {app: ds-api-service, app.kubernetes.io/managed-by: upkeep}
  name: ds-api-service
  namespace: bucket
spec:
  ports:
  - {port: 12345, protocol: TCP, targetPort: 12345}
  selector: {app: ds-api}
  type: LoadBalancer
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-bucket, upkeep.dev/rendering: 042f6153e09f3899b0e1cde1ff38b33b}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: ds-service-account
  namespace: bucket
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-bucket, upkeep.dev/rendering: a532324ecabba3c0292854733f3e2415}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: ds-role
  namespace: bucket
rules:
- apiGroups: ['']
  resources: [configmaps]
  verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-bucket, upkeep.dev/rendering: 3f27ed3176438849576303f95dd2bef5}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: ds-role
  namespace: bucket
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ds-role}
subjects:
- {kind: ServiceAccount, name: ds-service-account, namespace: bucket}
---
apiVersion: v1
data: {Setup.class: yv66vgAAADQCnAoAAgADBwAEDAAFAAYBABBqYXZhL2xhbmcvT2JqZWN0AQAGPGluaXQ+AQADKClWCgAIAAkHAAoMAAsADAEAEGphdmEvbGFuZy9TdHJpbmcBAAhoYXNoQ29kZQEAAygpSQgADgEAC21ha2Utc2NoZW1hCgAIABAMABEAEgEABmVxdWFscwEAFShMamF2YS9sYW5nL09iamVjdDspWggAFAEAEnNldC1hZG1pbi1wYXNzd29yZAgAFgEADndyaXRlLXNldHRpbmdzCgAYABkHABoMABsABgEABVNldHVwAQAKbWFrZVNjaGVtYQoAGAAdDAAeAAYBABBzZXRBZG1pblBhc3N3b3JkCgAYACAMACEAIgEADXdyaXRlU2V0dGluZ3MBABYoW0xqYXZhL2xhbmcvU3RyaW5nOylWCgAYACQMACUAJgEABWF3YWl0AQAVKExqYXZhL2xhbmcvU3RyaW5nOylWBwAoAQAVamF2YS9zcWwvU1FMRXhjZXB0aW9uBwAqAQATamF2YS9pby9JT0V4Y2VwdGlvbgoAGAAsDAAtAC4BAAhkZXNjcmliZQEAKShMamF2YS9sYW5nL0V4Y2VwdGlvbjspTGphdmEvbGFuZy9TdHJpbmc7CgAYADAMADEAJgEABGZhaWwHADMBACBqYXZhL2xhbmcvQ2xhc3NOb3RGb3VuZEV4Y2VwdGlvbgcANQEAF2phdmEvbGFuZy9TdHJpbmdCdWlsZGVyCgA0AAMIADgBAB10aGUgaW1hZ2UgaGFzIG5vIEpEQkMgZHJpdmVyIAoANAA6DAA7ADwBAAZhcHBlbmQBAC0oTGphdmEvbGFuZy9TdHJpbmc7KUxqYXZhL2xhbmcvU3RyaW5nQnVpbGRlcjsKADIAPgwAPwBAAQAKZ2V0TWVzc2FnZQEAFCgpTGphdmEvbGFuZy9TdHJpbmc7CABCAQAWOyBhZGQgaXRzIGphciB0byBsaWJzLwoANABEDABFAEABAAh0b1N0cmluZwoARwBIBwBJDABKAEsBABBqYXZhL2xhbmcvU3lzdGVtAQAEZXhpdAEABChJKVYIAE0BAAAIAE8BABF3YWl0LWZvci1yZWdpc3RyeQoAGABRDABSAAYBAA1yZWFjaFJlZ2lzdHJ5CQAYAFQMAFUAVgEAA1VSTAEAEkxqYXZhL2xhbmcvU3RyaW5nOwoAGABYDABZAFoBAAtpc0luVGhpc1BvZAEAFShMamF2YS9sYW5nL1N0cmluZzspWggAXAEAD3dhaXQtZm9yLXNjaGVtYQoAGABeDABfAGABAA1yZWFjaERhdGFiYXNlAQAEKFopVgkARwBiDABjAGQBAANvdXQBABVMamF2YS9pby9QcmludFN0cmVhbTsIAGYBAAl3YWl0aW5nOiAKAGgAaQcAagwAawAmAQATamF2YS9pby9QcmludFN0cmVhbQEAB3ByaW50bG4FAAAAAAAAB9AKAG8AcAcAcQwAcgBzAQAQamF2YS9sYW5nL1RocmVhZAEABXNsZWVwAQAEKEopVggAdQEAOmpkYmM6aDI6Lip8KC4qLy8pPyhsb2NhbGhvc3R8MTI3XC4wXC4wXC4xfFxbOjoxXSkoWzovXS4qKT8KAAgAdwwAeABaAQAHbWF0Y2hlcwoAGAB6DAB7AHwBAAdjb25uZWN0AQAXKClMamF2YS9zcWwvQ29ubmVjdGlvbjsIAH4BAAx0X2RzX3ZlcnNpb24KABgAgAwAgQCCAQADaGFzAQAqKExqYXZhL3NxbC9Db25uZWN0aW9uO0xqYXZhL2xhbmcvU3RyaW5nOylaCACEAQAmdGhlIGRhdGFiYXNlIGhhcyBubyB0YWJsZSB0X2RzX3ZlcnNpb24KACcAhgwABQAmCACIAQAYdXBrZWVwX3NjaGVtYV91bmZpbmlzaGVkCACKAQBMdGhlIHNjaGVtYSBKb2IgaGFzIG5vdCBmaW5pc2hlZCwgYXMgdGhlIHRhYmxlIHVwa2VlcF9zY2hlbWFfdW5maW5pc2hlZCBzaG93cwsAjACNBwCODACPAAYBABNqYXZhL3NxbC9Db25uZWN0aW9uAQAFY2xvc2UHAJEBABNqYXZhL2xhbmcvVGhyb3dhYmxlCgCQAJMMAJQAlQEADWFkZFN1cHByZXNzZWQBABgoTGphdmEvbGFuZy9UaHJvd2FibGU7KVYIAJcBACFSRUdJU1RSWV9aT09LRUVQRVJfQ09OTkVDVF9TVFJJTkcKABgAmQwAmgCbAQADZW52AQAmKExqYXZhL2xhbmcvU3RyaW5nOylMamF2YS9sYW5nL1N0cmluZzsIAJ0BAAEvCgAIAJ8MAKAAoQEABXNwbGl0AQAnKExqYXZhL2xhbmcvU3RyaW5nOylbTGphdmEvbGFuZy9TdHJpbmc7CACjAQANUkVHSVNUUllfVFlQRQgApQEACnx6b29rZWVwZXIIAKcBAAEsCACpAQAUKC4qPykoPzo6KFxkezEsNX0pKT8KAKsArAcArQwArgCvAQAXamF2YS91dGlsL3JlZ2V4L1BhdHRlcm4BAAdjb21waWxlAQAtKExqYXZhL2xhbmcvU3RyaW5nOylMamF2YS91dGlsL3JlZ2V4L1BhdHRlcm47CgAIALEMALIAQAEABHRyaW0KAKsAtAwAtQC2AQAHbWF0Y2hlcgEAMyhMamF2YS9sYW5nL0NoYXJTZXF1ZW5jZTspTGphdmEvdXRpbC9yZWdleC9NYXRjaGVyOwoAuAC5BwC6DAB4ALsBABdqYXZhL3V0aWwvcmVnZXgvTWF0Y2hlcgEAAygpWgoAuAC9DAC+AL8BAAVncm91cAEAFShJKUxqYXZhL2xhbmcvU3RyaW5nOwoAwQDCBwDDDADEAMUBABFqYXZhL2xhbmcvSW50ZWdlcgEACHBhcnNlSW50AQAVKExqYXZhL2xhbmcvU3RyaW5nOylJBwDHAQAPamF2YS9uZXQvU29ja2V0CgDGAAMHAMoBABpqYXZhL25ldC9JbmV0U29ja2V0QWRkcmVzcwoAyQDMDAAFAM0BABYoTGphdmEvbGFuZy9TdHJpbmc7SSlWCgDGAM8MAHsA0AEAHChMamF2YS9uZXQvU29ja2V0QWRkcmVzcztJKVYIANIBABd6b29rZWVwZXIuY2xpZW50LnNlY3VyZQoA1ADVBwDWDADXAFoBABFqYXZhL2xhbmcvQm9vbGVhbgEACmdldEJvb2xlYW4IANkBABlSRUdJU1RSWV9aT09LRUVQRVJfRElHRVNUCgAIANsMANwAuwEAB2lzRW1wdHkKAAgA3gwA3wAMAQAGbGVuZ3RoCgAIAOEMAOIAvwEACXN1YnN0cmluZwgA5AEAAi8kCgAIAOYMAOcA6AEACnJlcGxhY2VBbGwBADgoTGphdmEvbGFuZy9TdHJpbmc7TGphdmEvbGFuZy9TdHJpbmc7KUxqYXZhL2xhbmcvU3RyaW5nOwoAGADqDADrAOwBAAttYWtlUGFyZW50cwEAJihMamF2YS9uZXQvU29ja2V0O0xqYXZhL2xhbmcvU3RyaW5nOylWCgDGAI0IAO8BABhubyBab29LZWVwZXIgYW5zd2VycyBhdCAKACkAhgoAxgDyDADzAEsBAAxzZXRTb1RpbWVvdXQKAPUA9gcA9wwA+AD5AQATamF2YS9uaW8vQnl0ZUJ1ZmZlcgEACGFsbG9jYXRlAQAYKEkpTGphdmEvbmlvL0J5dGVCdWZmZXI7CgD1APsMAPwA+QEABnB1dEludAoA9QD+DAD/AQABAAdwdXRMb25nAQAYKEopTGphdmEvbmlvL0J5dGVCdWZmZXI7CgD1AQIMAQMBBAEAA3B1dAEAGShbQilMamF2YS9uaW8vQnl0ZUJ1ZmZlcjsKABgBBgwBBwEIAQADYXNrAQApKExqYXZhL25ldC9Tb2NrZXQ7TGphdmEvbmlvL0J5dGVCdWZmZXI7KVYKAEcBCgwBCwEMAQAGZ2V0ZW52AQARKClMamF2YS91dGlsL01hcDsIAQ4BABxSRUdJU1RSWV9aT09LRUVQRVJfTkFNRVNQQUNFCAEQAQAQZG9scGhpbnNjaGVkdWxlcgsBEgETBwEUDAEVARYBAA1qYXZhL3V0aWwvTWFwAQAMZ2V0T3JEZWZhdWx0AQA4KExqYXZhL2xhbmcvT2JqZWN0O0xqYXZhL2xhbmcvT2JqZWN0OylMamF2YS9sYW5nL09iamVjdDsIARgBAAYvbm9kZXMIARoBAAJeLwoAGAEcDAEdAR4BAAR0ZXh0AQA+KExqYXZhL25pby9CeXRlQnVmZmVyO0xqYXZhL2xhbmcvU3RyaW5nOylMamF2YS9uaW8vQnl0ZUJ1ZmZlcjsIASABAAV3b3JsZAgBIgEABmFueW9uZQoA9QEkDAElAAwBAAhwb3NpdGlvbgoAxgEnDAEoASkBAA9nZXRPdXRwdXRTdHJlYW0BABgoKUxqYXZhL2lvL091dHB1dFN0cmVhbTsKAPUBKwwBLAEtAQAFYXJyYXkBAAQoKVtCCgD1AS8MAQMBMAEAGyhbQklJKUxqYXZhL25pby9CeXRlQnVmZmVyOwoBMgEzBwE0DAE1ATYBABRqYXZhL2lvL091dHB1dFN0cmVhbQEABXdyaXRlAQAFKFtCKVYHATgBABdqYXZhL2lvL0RhdGFJbnB1dFN0cmVhbQoAxgE6DAE7ATwBAA5nZXRJbnB1dFN0cmVhbQEAFygpTGphdmEvaW8vSW5wdXRTdHJlYW07CgE3AT4MAAUBPwEAGChMamF2YS9pby9JbnB1dFN0cmVhbTspVgoBNwFBDAFCAAwBAAdyZWFkSW50AwABAAAIAUUBAA1ub3QgWm9vS2VlcGVyCgE3AUcMAUgBNgEACXJlYWRGdWxseQgBSgEABVVURi04CgAIAUwMAU0BTgEACGdldEJ5dGVzAQAWKExqYXZhL2xhbmcvU3RyaW5nOylbQggBUAEADHRfZHNfcHJvamVjdAoAGAFSDAFTAVQBAARyb3dzAQAqKExqYXZhL3NxbC9Db25uZWN0aW9uO0xqYXZhL2xhbmcvU3RyaW5nOylKCAFWAQAJdF9kc191c2VyCAFYAQCGdGhlIGRhdGFiYXNlIGhhcyBkYXRhLCBhbmQgYWxzbyB0aGUgdGFibGUgdXBrZWVwX3NjaGVtYV91bmZpbmlzaGVkIG9mIGEgZmlyc3QgcnVuIHRoYXQgZmFpbGVkLiBJZiBpdHMgc2NoZW1hIGlzIHdob2xlLCBkcm9wIHRoYXQgdGFibGUIAVoBACFEUk9QIFRBQkxFIElGIEVYSVNUUyB0X2RzX3ZlcnNpb24KABgBXAwBXQFeAQAHZXhlY3V0ZQEAKihMamF2YS9zcWwvQ29ubmVjdGlvbjtMamF2YS9sYW5nL1N0cmluZzspVggBYAEAEnRfZXNjaGVkdWxlcl9xdWV1ZQgBYgEAOkNSRUFURSBUQUJMRSB1cGtlZXBfc2NoZW1hX3VuZmluaXNoZWQgKGlkIGludCBQUklNQVJZIEtFWSkHAWQBAAxqYXZhL2lvL0ZpbGUIAWYBABRiaW4vY3JlYXRlLXNjaGVtYS5zaAoBYwCGCgFjAWkMAWoAuwEABmV4aXN0cwgBbAEAG3Rvb2xzL2Jpbi91cGdyYWRlLXNjaGVtYS5zaAcBbgEAGGphdmEvbGFuZy9Qcm9jZXNzQnVpbGRlcggBcAEABGJhc2gKAW0BcgwABQAiCgFtAXQMAXUBdgEACWluaGVyaXRJTwEAHCgpTGphdmEvbGFuZy9Qcm9jZXNzQnVpbGRlcjsKAW0BeAwBeQF6AQAFc3RhcnQBABUoKUxqYXZhL2xhbmcvUHJvY2VzczsKAXwBfQcBfgwBfwAMAQARamF2YS9sYW5nL1Byb2Nlc3MBAAd3YWl0Rm9yCwCMAYEMAYIBgwEAC2dldE1ldGFEYXRhAQAdKClMamF2YS9zcWwvRGF0YWJhc2VNZXRhRGF0YTsLAYUBhgcBhwwBiABAAQAZamF2YS9zcWwvRGF0YWJhc2VNZXRhRGF0YQEAFmdldERhdGFiYXNlUHJvZHVjdE5hbWUKAAgBigwBiwBAAQALdG9Mb3dlckNhc2UKABgBjQwBjgGPAQAJbGFzdFRhYmxlAQAnKExqYXZhL2xhbmcvU3RyaW5nO1opTGphdmEvbGFuZy9TdHJpbmc7CAGRAQAqdGhlIHNjaGVtYSBpcyBpbmNvbXBsZXRlOiBpdCBoYXMgbm8gdGFibGUgCAGTAQAqLiBSZXN0b3JlIHRoZSBkYXRhYmFzZSwgb3IgZW1wdHkgYSBuZXcgb25lCAGVAQAtRFJPUCBUQUJMRSBJRiBFWElTVFMgdXBrZWVwX3NjaGVtYV91bmZpbmlzaGVkCAGXAQAWL3NxbC9kb2xwaGluc2NoZWR1bGVyXwgBmQEAB21hcmlhZGIIAZsBAAVteXNxbAoACAGdDAGeAZ8BAAdyZXBsYWNlAQBEKExqYXZhL2xhbmcvQ2hhclNlcXVlbmNlO0xqYXZhL2xhbmcvQ2hhclNlcXVlbmNlOylMamF2YS9sYW5nL1N0cmluZzsIAaEBAAQuc3FsCgGjAaQHAaUMAaYBpwEAD2phdmEvbGFuZy9DbGFzcwEAE2dldFJlc291cmNlQXNTdHJlYW0BACkoTGphdmEvbGFuZy9TdHJpbmc7KUxqYXZhL2lvL0lucHV0U3RyZWFtOwgBqQEAF3RoZSB0b29scyBpbWFnZSBoYXMgbm8gCAGrAQAcIHRvIGNoZWNrIHRoZSBzY2hlbWEgYWdhaW5zdAgBrQEANyg/aW0pXlxzKkNSRUFURSBUQUJMRVxzKyg/OklGIE5PVCBFWElTVFNccyspP1tgIl0/KFx3KykHAa8BABFqYXZhL3V0aWwvU2Nhbm5lcgoBrgGxDAAFAbIBACooTGphdmEvaW8vSW5wdXRTdHJlYW07TGphdmEvbGFuZy9TdHJpbmc7KVYIAbQBAAJcQQoBrgG2DAG3AbgBAAx1c2VEZWxpbWl0ZXIBACcoTGphdmEvbGFuZy9TdHJpbmc7KUxqYXZhL3V0aWwvU2Nhbm5lcjsKAa4BugwBuwBAAQAEbmV4dAoAuAG9DAG+ALsBAARmaW5kCAHAAQAIdF9kc19mYXYKAAgBwgwBwwBaAQAKc3RhcnRzV2l0aAgBxQEADkFETUlOX1BBU1NXT1JECgAYAccMAcgBTgEAC3Jhd1ZhcmlhYmxlCAHKAQAudGhlIHBhc3N3b3JkIGluIGFkbWluX3Bhc3N3b3JkX3NlY3JldCBpcyBlbXB0eQgBzAEABSUwMzJ4BwHOAQAUamF2YS9tYXRoL0JpZ0ludGVnZXIIAdABAANNRDUKAdIB0wcB1AwB1QHWAQAbamF2YS9zZWN1cml0eS9NZXNzYWdlRGlnZXN0AQALZ2V0SW5zdGFuY2UBADEoTGphdmEvbGFuZy9TdHJpbmc7KUxqYXZhL3NlY3VyaXR5L01lc3NhZ2VEaWdlc3Q7CgHSAdgMAdkB2gEABmRpZ2VzdAEABihbQilbQgoBzQHcDAAFAd0BAAYoSVtCKVYKAAgB3wwB4AHhAQAGZm9ybWF0AQA5KExqYXZhL2xhbmcvU3RyaW5nO1tMamF2YS9sYW5nL09iamVjdDspTGphdmEvbGFuZy9TdHJpbmc7CAHjAQAaIFdIRVJFIHVzZXJfbmFtZSA9ICdhZG1pbicLAIwB5QwB5gBgAQANc2V0QXV0b0NvbW1pdAgB6AEAGFNFTEVDVCBpZCBGUk9NIHRfZHNfdXNlcggB6gEAFyBBTkQgdXNlcl9wYXNzd29yZCA8PiA/CAHsAQArREVMRVRFIEZST00gdF9kc19zZXNzaW9uIFdIRVJFIHVzZXJfaWQgSU4gKAgB7gEAASkKABgB8AwB8QHyAQAGdXBkYXRlAQA8KExqYXZhL3NxbC9Db25uZWN0aW9uO0xqYXZhL2xhbmcvU3RyaW5nO0xqYXZhL2xhbmcvU3RyaW5nOylJCAH0AQAmVVBEQVRFIHRfZHNfdXNlciBTRVQgdXNlcl9wYXNzd29yZCA9ID8IAfYBAE50aGUgZGF0YWJhc2UgaGFzIG5vIHVzZXIgYWRtaW47IHJlbW92ZSBhZG1pbl9wYXNzd29yZF9zZWNyZXQgaWYgaXQgd2FzIHJlbmFtZWQLAIwB+AwB+QAGAQAGY29tbWl0BwH7AQAUamF2YS91dGlsL1Byb3BlcnRpZXMKAfoAAwcB/gEAF2phdmEvaW8vRmlsZUlucHV0U3RyZWFtCgH9AIYKAfoCAQwCAgE/AQAEbG9hZAgCBAEAEi9jb21tb24ucHJvcGVydGllcwoBowIGDAIHAggBAAtnZXRSZXNvdXJjZQEAIihMamF2YS9sYW5nL1N0cmluZzspTGphdmEvbmV0L1VSTDsKAgoCCwcCDAwCDQIOAQAQamF2YS91dGlsL0FycmF5cwEAC2NvcHlPZlJhbmdlAQAqKFtMamF2YS9sYW5nL09iamVjdDtJSSlbTGphdmEvbGFuZy9PYmplY3Q7BwIQAQATW0xqYXZhL2xhbmcvU3RyaW5nOwkCEgITBwIUDAIVAhYBABBqYXZhL3V0aWwvTG9jYWxlAQAEUk9PVAEAEkxqYXZhL3V0aWwvTG9jYWxlOwoACAIYDAIZAhoBAAt0b1VwcGVyQ2FzZQEAJihMamF2YS91dGlsL0xvY2FsZTspTGphdmEvbGFuZy9TdHJpbmc7CgAIAhwMAZ4CHQEAFihDQylMamF2YS9sYW5nL1N0cmluZzsKAfoCHwwCIAIhAQALc2V0UHJvcGVydHkBADgoTGphdmEvbGFuZy9TdHJpbmc7TGphdmEvbGFuZy9TdHJpbmc7KUxqYXZhL2xhbmcvT2JqZWN0OwcCIwEAGGphdmEvaW8vRmlsZU91dHB1dFN0cmVhbQoCIgCGCgH6AiYMAicCKAEABXN0b3JlAQArKExqYXZhL2lvL091dHB1dFN0cmVhbTtMamF2YS9sYW5nL1N0cmluZzspVgoBMgCNCAIrAQAjU1BSSU5HX0RBVEFTT1VSQ0VfRFJJVkVSX0NMQVNTX05BTUUKAaMCLQwCLgIvAQAHZm9yTmFtZQEAJShMamF2YS9sYW5nL1N0cmluZzspTGphdmEvbGFuZy9DbGFzczsKAjECMgcCMwwCNABLAQAWamF2YS9zcWwvRHJpdmVyTWFuYWdlcgEAD3NldExvZ2luVGltZW91dAgCNgEAGlNQUklOR19EQVRBU09VUkNFX1VTRVJOQU1FCAI4AQAaU1BSSU5HX0RBVEFTT1VSQ0VfUEFTU1dPUkQKAjECOgwCOwI8AQANZ2V0Q29ubmVjdGlvbgEATShMamF2YS9sYW5nL1N0cmluZztMamF2YS9sYW5nL1N0cmluZztMamF2YS9sYW5nL1N0cmluZzspTGphdmEvc3FsL0Nvbm5lY3Rpb247CAI+AQAOU0VMRUNUIDEgRlJPTSAIAkABAAwgV0hFUkUgMSA9IDAKACcCQgwCQwBAAQALZ2V0U1FMU3RhdGUKAAgCRQwCRgJHAQAHdmFsdWVPZgEAJihMamF2YS9sYW5nL09iamVjdDspTGphdmEvbGFuZy9TdHJpbmc7CAJJAQAONDJQMDF8NDJTMFsyNF0LAIwCSwwCTAJNAQAPY3JlYXRlU3RhdGVtZW50AQAWKClMamF2YS9zcWwvU3RhdGVtZW50OwgCTwEAFVNFTEVDVCBDT1VOVCgqKSBGUk9NIAsCUQJSBwJTDAJUAlUBABJqYXZhL3NxbC9TdGF0ZW1lbnQBAAxleGVjdXRlUXVlcnkBACgoTGphdmEvbGFuZy9TdHJpbmc7KUxqYXZhL3NxbC9SZXN1bHRTZXQ7CwJXAlgHAlkMAbsAuwEAEmphdmEvc3FsL1Jlc3VsdFNldAsCVwJbDAJcAl0BAAdnZXRMb25nAQAEKEkpSgsCUQCNCwJRAmAMAV0AWgsAjAJiDAJjAmQBABBwcmVwYXJlU3RhdGVtZW50AQAwKExqYXZhL2xhbmcvU3RyaW5nOylMamF2YS9zcWwvUHJlcGFyZWRTdGF0ZW1lbnQ7CwJmAmcHAmgMAmkCagEAGmphdmEvc3FsL1ByZXBhcmVkU3RhdGVtZW50AQAJc2V0U3RyaW5nAQAWKElMamF2YS9sYW5nL1N0cmluZzspVgsCZgJsDAJtAAwBAA1leGVjdXRlVXBkYXRlCwJmAI0IAnABABIvcHJvYy9zZWxmL2Vudmlyb24KAnICcwcCdAwCdQJ2AQATamF2YS9uaW8vZmlsZS9QYXRocwEAA2dldAEAOyhMamF2YS9sYW5nL1N0cmluZztbTGphdmEvbGFuZy9TdHJpbmc7KUxqYXZhL25pby9maWxlL1BhdGg7CgJ4AnkHAnoMAnsCfAEAE2phdmEvbmlvL2ZpbGUvRmlsZXMBAAxyZWFkQWxsQnl0ZXMBABgoTGphdmEvbmlvL2ZpbGUvUGF0aDspW0IIAn4BAApJU08tODg1OS0xCgAIAoAMAAUCgQEAFyhbQkxqYXZhL2xhbmcvU3RyaW5nOylWCAKDAQACwIAIAoUBAAE9CgKHAEQHAogBABNqYXZhL2xhbmcvRXhjZXB0aW9uCgKHAD4IAosBAA5kYXRhc291cmNlLnVybAkARwKNDAKOAGQBAANlcnIIApABABVTUFJJTkdfREFUQVNPVVJDRV9VUkwBAApVTkZJTklTSEVEAQANQ29uc3RhbnRWYWx1ZQEABENvZGUBAARtYWluAQANU3RhY2tNYXBUYWJsZQEACkV4Y2VwdGlvbnMHApgBABNqYXZhL2lvL0lucHV0U3RyZWFtBwKaAQACW0IBAAg8Y2xpbml0PgAhABgAAgAAAAIAGAKRAFYAAQKSAAAAAgCHABgAVQBWAAAAFwABAAUABgABApMAAAARAAEAAQAAAAUqtwABsQAAAAAACQKUACIAAgKTAAABAQACAAMAAAC7KgMyTAI9K7YAB6sAAAAASQAAAAOK/+QkAAAAMJpzUlEAAAA+//6yYAAAACIrEg22AA+ZACEDPacAHCsSE7YAD5kAEwQ9pwAOKxIVtgAPmQAFBT0cqgAAAAAAAC8AAAAAAAAAAgAAABwAAAAiAAAAKLgAF6cAFrgAHKcAECq4AB+nAAkqAzK4ACOnAC1MK7gAK7gAL6cAIky7ADRZtwA2Eje2ADkrtgA9tgA5EkG2ADm2AEO4AC8DuABGsQADAAAAiQCMACcAAACJAIwAKQAAAIkAlwAyAAEClQAAABwADP0ALAcACAENDQocBQUG+QAFQgcCh0oHADIeApYAAAAEAAEChwAIACUAJgACApMAAACOAAQAAwAAAFgSTEwqEk62AA+ZAAm4AFCnABWyAFO4AFeaAAwqElu2AA+4AF2xTSy4ACsrtgAPmgAhsgBhuwA0WbcANhJltgA5LLgAK1lMtgA5tgBDtgBnFABsuABup/+uAAIAAwAkACUAJwADACQAJQApAAEClQAAABQABfwAAwcACA4RQAcCh/wAKQcChwKWAAAABAABAocACABZAFoAAQKTAAAAEwACAAEAAAAHKhJ0tgB2rAAAAAAACABfAGAAAgKTAAAAmgADAAQAAABWuAB5TBqZABYrEn24AH+aAA27ACdZEoO3AIW/GpkAFisSh7gAf5kADbsAJ1kSibcAhb8rxgAiK7kAiwEApwAZTSvGABIruQCLAQCnAAlOLC22AJIsv7EAAgAEADIAPwCQAEQASgBNAJAAAQKVAAAAIgAG/AAbBwCMFkwHAJD/AA0AAwEHAIwHAJAAAQcAkAX5AAEClgAAAAQAAQKHAAgAUgAGAAICkwAAAZoABQALAAAA8hKWuACYSyoSnLYAngMyTBKiuACYEqS2AHaZAAoruABXmQAEsSsSprYAnk0svj4DNgQVBB2iAKMsFQQyOgUSqLgAqhkFtgCwtgCzOgYZBrYAt1cZBgW2ALzHAAkRCIWnAAwZBgW2ALy4AMA2B7sAxlm3AMg6CBkIuwDJWRkGBLYAvBUHtwDLEROItgDOEtG4ANOaACIS2LgAmLYA2pkAFxkIKiu2AN22AOAS4xJMtgDluADpGQi2AO2xOgkZCLYA7acADDoKGQkZCrYAkhkJvzoIhAQBp/9duwApWbsANFm3ADYS7rYAOSu2ADm2AEO3APC/AAQAdQCzALkAkAC7AMAAwwCQAGwAuADPACkAuQDPAM8AKQABApUAAAB2AAv9ACMHAAgHAAgA/gAMBwIPAQH9AC8HAAgHALhIAf0ASAEHAMZFBwCQ/wAJAAoHAAgHAAgHAg8BAQcACAcAuAEHAMYHAJAAAQcAkAj/AAIACAcACAcACAcCDwEBBwAIBwC4AQABBwAp/wAHAAIHAAgHAAgAAAKWAAAABAABACkACADrAOwAAgKTAAABLgAEAAkAAADyKhE6mLYA8SoQLLgA9AO2APoJtgD9EXUwtgD6CbYA/RAQtgD6EBC8CLYBAbgBBbgBCRMBDRMBD7kBEQMAwAAITStOuwA0WbcANiy2ADkTARe2ADm2AEMTARkSTLYA5RKctgCeOgQZBL42BQM2BhUGFQWiAGkZBBUGMjoHuwA0WbcANi22ADkSnLYAORkHtgA5tgBDThBABy22AN1oYLgA9AS2APoEtgD6OggZCC24ARsDtgD6BLYA+hAftgD6VyoZCBMBH7gBGxMBIbgBGwO2APq4AQWEBgGn/5YqEAi4APQFtgD6EPW2APq4AQWnAAU6BLEAAQBCAOwA7wApAAEClQAAACIABP8AbQAHBwDGBwAIBwAIBwAIBwIPAQEAAPgAbFQHACkBApYAAAAEAAEAKQAIAQcBCAACApMAAAByAAUABQAAAFUrtgEjPSq2ASYHHGC4APQctgD6K7YBKgMctgEutgEqtgExuwE3WSq2ATm3AT1OLbYBQDYEFQSbAAsVBBMBQ6QADrsAKVkTAUS3APC/LRUEvAi2AUaxAAAAAQKVAAAACwAC/gBBAQcBNwEKApYAAAAEAAEAKQAIAR0BHgACApMAAAAfAAIAAwAAABMrEwFJtgFLTSosvrYA+iy2AQGwAAAAAAKWAAAABAABACkACAAbAAYAAgKTAAABvAAGAAUAAAEmuAB5SyoSh7gAf5kAKyoTAU+4AVEJlJ0ADyoTAVW4AVEKlJ4ACRMBV7gALyoTAVm4AVunAB0qEn24AH+aABQqEwFfuAB/mgAKKhMBYbgBWyrGACIquQCLAQCnABlMKsYAEiq5AIsBAKcACU0rLLYAkiu/uwFjWRMBZbcBZ7YBaJkACRMBZacABhMBa0u7AW1ZBb0ACFkDEwFvU1kEKlO3AXG2AXO2AXe2AXs8G5kABxu4AEa4AHlNLLkBgAEAuQGEAQC2AYlOLSwSh7gAf7gBjDoELBkEuAB/mgAhuwA0WbcANhMBkLYAORkEtgA5EwGStgA5tgBDuAAvLBMBlLgBWyzGACQsuQCLAQCnABtOLMYAFCy5AIsBAKcACzoELRkEtgCSLb+xAAQABABPAFwAkABhAGcAagCQALcBAAENAJABEgEYARsAkAABApUAAABkABD8ACUHAIwFCRlMBwCQ/wANAAIHAIwHAJAAAQcAkAX5AAEVQgcACP0AJwcACAH+AEUHAIwHAAgHAAj/ABMAAwcACAEHAIwAAQcAkP8ADQAEBwAIAQcAjAcAkAABBwCQB/kAAQKWAAAABAABAocACAGOAY8AAQKTAAAAxwAFAAcAAACcuwA0WbcANhMBlrYAOSoTAZgTAZq2AZy2ADkTAaC2ADm2AENNEn1OEhgstgGiOgQZBMcAILsANFm3ADYTAai2ADkstgA5EwGqtgA5tgBDuAAvEwGsuACqOgUZBbsBrlkZBBMBSbcBsBMBs7YBtbYBubYAszoGGQa2AbyZACAbmgASGQYEtgC8EwG/tgHBmv/oGQYEtgC8Tqf/3i2wAAAAAQKVAAAAGQAE/gBRBwAIBwAIBwKX/QAjBwCrBwC4GgkACAAeAAYAAgKTAAABQgAJAAYAAADPEwHEuAHGSyq+mgAJEwHJuAAvEwHLBL0AAlkDuwHNWQQTAc+4AdEqtgHXtwHbU7gB3kwTAeJNuAB5Ti0DuQHkAgC7ADRZtwA2EwHntgA5LLYAORMB6bYAObYAQzoELbsANFm3ADYTAeu2ADkZBLYAORMB7bYAObYAQyu4Ae9XLbsANFm3ADYTAfO2ADkstgA5tgBDK7gB75oACRMB9bgALy25AfcBAC3GACctuQCLAQCnAB46BC3GABUtuQCLAQCnAAw6BRkEGQW2AJIZBL+xAAIAOgCmALMAkAC5AL8AwgCQAAEClQAAAFEABvwAEgcCmf8AjQAFBwKZBwAIBwAIBwCMBwAIAAD/ABIABAcCmQcACAcACAcAjAABBwCQ/wAOAAUHApkHAAgHAAgHAIwHAJAAAQcAkAj5AAIClgAAAAQAAQKHAAgAIQAiAAICkwAAAQoABQAGAAAAp7sB+lm3AfxMuwFjWSoEMrcBZ7YBaJkAFCu7Af1ZKgQytwH/tgIApwAaEhgTAgO2AgXGAA8rEhgTAgO2AaK2AgAqBiq+uAIJwAIPTSy+PgM2BBUEHaIAKCwVBDI6BSsZBRkFsgIRtgIXEC4QX7YCG7gAmLYCHleEBAGn/9i7AiJZKgUytwIkTSssAbYCJSy2AimnABVOLLYCKacACzoELRkEtgCSLb+xAAIAhwCNAJQAkACVAJkAnACQAAEClQAAAEEACPwAKQcB+hb+ABAHAg8BAfgAKv8AFwADBwIPBwH6BwEyAAEHAJD/AAcABAcCDwcB+gcBMgcAkAABBwCQB/kAAQKWAAAABAABACkACAB7AHwAAgKTAAAAQwADAAAAAAAuEwIquACYtgDamgANEwIquACYuAIsVxAKuAIwsgBTEwI1uACYEwI3uACYuAI5sAAAAAEClQAAAAMAARYClgAAAAYAAgAnADIACACBAIIAAgKTAAAAWwADAAMAAAA1KrsANFm3ADYTAj22ADkrtgA5EwI/tgA5tgBDuAFbBKxNLLYCQbgCRBMCSLYAdpkABQOsLL8AAQAAAB8AIAAnAAEClQAAAAwAAmAHACf8ABIHACcClgAAAAQAAQAnAAgBUwFUAAICkwAAALoAAwAGAAAAYSoruAB/mgAFCa0quQJKAQBNLLsANFm3ADYTAk62ADkrtgA5tgBDuQJQAgBOLbkCVgEAVy0EuQJaAgA3BCzGAAksuQJeAQAWBK1OLMYAFCy5Al4BAKcACzoELRkEtgCSLb8AAgARADwASQCQAE4AVABXAJAAAQKVAAAANwAFCv4AOwcCUQcCVwT/AAIAAwcAjAcACAcCUQABBwCQ/wANAAQHAIwHAAgHAlEHAJAAAQcAkAcClgAAAAQAAQAnAAgBXQFeAAICkwAAAIYAAgAFAAAANSq5AkoBAE0sK7kCXwIAVyzGACQsuQJeAQCnABtOLMYAFCy5Al4BAKcACzoELRkEtgCSLb+xAAIABwAPABwAkAAhACcAKgCQAAEClQAAAC8ABP8AHAADBwCMBwAIBwJRAAEHAJD/AA0ABAcAjAcACAcCUQcAkAABBwCQB/kAAQKWAAAABAABACcACAHxAfIAAgKTAAAAmwADAAYAAABAKiu5AmECAE4tBCy5AmUDAC25AmsBADYELcYACS25Am4BABUErDoELcYAFS25Am4BAKcADDoFGQQZBbYAkhkEvwACAAgAGAAlAJAAKwAxADQAkAABApUAAAA5AAT9ACIHAmYB/wACAAQHAIwHAAgHAAgHAmYAAQcAkP8ADgAFBwCMBwAIBwAIBwJmBwCQAAEHAJAIApYAAAAEAAEAJwAIAcgBTgACApMAAACFAAQABQAAAGW7AAhZEwJvA70ACLgCcbgCdxMCfbcCfxMCgrYAnkwrvj0DPh0cogA8Kx0yOgQZBLsANFm3ADYqtgA5EwKEtgA5tgBDtgHBmQAVGQQqtgDdBGC2AOATAn22AUuwhAMBp//FA7wIsAAAAAEClQAAAA4AA/4AIwcCDwEBN/gABQKWAAAABAABACkACACaAJsAAQKTAAAAGwADAAEAAAAPuAEJKhJMuQERAwDAAAiwAAAAAAAIAC0ALgABApMAAAA6AAMAAQAAACGyAFO2ANqZAAoqtgKGpwATKrYCibgCRLIAUxMCirYBnLAAAAABApUAAAAHAAIQTwcACAAIADEAJgABApMAAAAYAAIAAQAAAAyyAowqtgBnBLgARrEAAAAAAAgCmwAGAAECkwAAABYAAQAAAAAAChMCj7gAmLMAU7EAAAAAAAA=}
kind: Secret
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-bucket, upkeep.dev/rendering: cbabe6596cc9faf6a63b4e8c3183f314}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: ds-api-setup
  namespace: bucket
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-bucket, upkeep.dev/rendering: 42ec4031fd0e2cb4c7b0a709c7e68f6c}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: ds-api-deployment
  namespace: bucket
spec:
  replicas: 3
  selector:
    matchLabels: {app: ds-api}
  template:
    metadata:
      labels: {app: ds-api}
    spec:
      containers:
      - env:
        - {name: SPRING_DATASOURCE_DRIVER_CLASS_NAME, value: org.postgresql.Driver}
        - {name: SPRING_DATASOURCE_URL, value: 'jdbc:postgresql://postgres/ds'}
        - {name: SPRING_DATASOURCE_USERNAME, value: ds}
        - name: SPRING_DATASOURCE_PASSWORD
          valueFrom:
            secretKeyRef: {key: password, name: login}
        - {name: DATABASE, value: postgresql}
        - {name: SPRING_PROFILES_ACTIVE, value: postgresql}
        - {name: MANAGEMENT_ENDPOINTS_WEB_EXPOSURE_INCLUDE, value: 'health,metrics,prometheus'}
        - {name: REGISTRY_ZOOKEEPER_BLOCK_UNTIL_CONNECTED, value: 30s}
        - {name: PYTHON_GATEWAY_ENABLED, value: 'false'}
        - {name: API_PYTHON_GATEWAY_ENABLED, value: 'false'}
        image: apache/dolphinscheduler-api:3.1.1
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
          httpGet: {path: /dolphinscheduler/actuator/health/liveness, port: 12345}
          periodSeconds: 30
          timeoutSeconds: 5
        name: ds-api
        ports:
        - {containerPort: 12345, protocol: TCP}
        readinessProbe:
          httpGet: {path: /dolphinscheduler/actuator/health/readiness, port: 12345}
          periodSeconds: 10
          timeoutSeconds: 5
        startupProbe:
          failureThreshold: 200
          httpGet: {path: /dolphinscheduler/actuator/health/liveness, port: 12345}
          periodSeconds: 3
          timeoutSeconds: 5
        volumeMounts:
        - {mountPath: /opt/dolphinscheduler/conf/common.properties, name: ds-settings, subPath: common.properties}
        - {mountPath: /opt/upkeep/setup, name: ds-setup, readOnly: true}
      initContainers:
      - command:
        - bash
        - -c
        - |
          for option in $JAVA_OPTS; do [[ $option != -D* || $option == -Dcom.sun.management* ]] || kept+=("$option"); done
          exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" -Xmx128m -XX:TieredStopAtLevel=1 "${kept[@]}" "$@"
        - java
        - -cp
        - /opt/upkeep/setup:/opt/dolphinscheduler/libs/*:/opt/dolphinscheduler/conf:/opt/dolphinscheduler/api-server/libs/*:/opt/dolphinscheduler/api-server/conf:/opt/dolphinscheduler/api-server/sql
        - Setup
        - write-settings
        - /opt/dolphinscheduler/conf/common.properties
        - /opt/upkeep/settings/common.properties
        - resource.storage.upload.base.path
        - resource.storage.type
        - resource.aws.region
        - resource.aws.s3.bucket.name
        - resource.aws.s3.endpoint
        - resource.aws.access.key.id
        - resource.aws.secret.access.key
        env:
        - {name: SPRING_DATASOURCE_DRIVER_CLASS_NAME, value: org.postgresql.Driver}
        - {name: SPRING_DATASOURCE_URL, value: 'jdbc:postgresql://postgres/ds'}
        - {name: SPRING_DATASOURCE_USERNAME, value: ds}
        - name: SPRING_DATASOURCE_PASSWORD
          valueFrom:
            secretKeyRef: {key: password, name: login}
        - {name: DATABASE, value: postgresql}
        - {name: SPRING_PROFILES_ACTIVE, value: postgresql}
        - {name: MANAGEMENT_ENDPOINTS_WEB_EXPOSURE_INCLUDE, value: 'health,metrics,prometheus'}
        - {name: REGISTRY_ZOOKEEPER_BLOCK_UNTIL_CONNECTED, value: 30s}
        - {name: PYTHON_GATEWAY_ENABLED, value: 'false'}
        - {name: API_PYTHON_GATEWAY_ENABLED, value: 'false'}
        - {name: RESOURCE_STORAGE_UPLOAD_BASE_PATH, value: /dolphinscheduler}
        - {name: RESOURCE_STORAGE_TYPE, value: S3}
        - {name: RESOURCE_AWS_REGION, value: eu-west-1}
        - {name: RESOURCE_AWS_S3_BUCKET_NAME, value: files}
        - {name: RESOURCE_AWS_S3_ENDPOINT, value: 'https://s3.example.com'}
        - name: RESOURCE_AWS_ACCESS_KEY_ID
          valueFrom:
            secretKeyRef: {key: AWS_ACCESS_KEY_ID, name: bucket}
        - name: RESOURCE_AWS_SECRET_ACCESS_KEY
          valueFrom:
            secretKeyRef: {key: AWS_SECRET_ACCESS_KEY, name: bucket}
        image: apache/dolphinscheduler-api:3.1.1
        imagePullPolicy: IfNotPresent
        name: write-settings
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - {mountPath: /opt/upkeep/setup, name: ds-setup, readOnly: true}
        - {mountPath: /opt/upkeep/settings, name: ds-settings}
      - command:
        - bash
        - -c
        - |
          for option in $JAVA_OPTS; do [[ $option != -D* || $option == -Dcom.sun.management* ]] || kept+=("$option"); done
          exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" -Xmx128m -XX:TieredStopAtLevel=1 "${kept[@]}" "$@"
        - java
        - -cp
        - /opt/upkeep/setup:/opt/dolphinscheduler/libs/*:/opt/dolphinscheduler/conf:/opt/dolphinscheduler/api-server/libs/*:/opt/dolphinscheduler/api-server/conf:/opt/dolphinscheduler/api-server/sql
        - Setup
        - wait-for-database
        env:
        - {name: SPRING_DATASOURCE_DRIVER_CLASS_NAME, value: org.postgresql.Driver}
        - {name: SPRING_DATASOURCE_URL, value: 'jdbc:postgresql://postgres/ds'}
        - {name: SPRING_DATASOURCE_USERNAME, value: ds}
        - name: SPRING_DATASOURCE_PASSWORD
          valueFrom:
            secretKeyRef: {key: password, name: login}
        - {name: DATABASE, value: postgresql}
        - {name: SPRING_PROFILES_ACTIVE, value: postgresql}
        - {name: MANAGEMENT_ENDPOINTS_WEB_EXPOSURE_INCLUDE, value: 'health,metrics,prometheus'}
        - {name: REGISTRY_ZOOKEEPER_BLOCK_UNTIL_CONNECTED, value: 30s}
        - {name: PYTHON_GATEWAY_ENABLED, value: 'false'}
        - {name: API_PYTHON_GATEWAY_ENABLED, value: 'false'}
        image: apache/dolphinscheduler-api:3.1.1
        imagePullPolicy: IfNotPresent
        name: wait-for-database
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - {mountPath: /opt/dolphinscheduler/conf/common.properties, name: ds-settings, subPath: common.properties}
        - {mountPath: /opt/upkeep/setup, name: ds-setup, readOnly: true}
      - command:
        - bash
        - -c
        - |
          for option in $JAVA_OPTS; do [[ $option != -D* || $option == -Dcom.sun.management* ]] || kept+=("$option"); done
          exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" -Xmx128m -XX:TieredStopAtLevel=1 "${kept[@]}" "$@"
        - java
        - -cp
        - /opt/upkeep/setup:/opt/dolphinscheduler/libs/*:/opt/dolphinscheduler/conf:/opt/dolphinscheduler/api-server/libs/*:/opt/dolphinscheduler/api-server/conf:/opt/dolphinscheduler/api-server/sql
        - Setup
        - wait-for-schema
        env:
        - {name: SPRING_DATASOURCE_DRIVER_CLASS_NAME, value: org.postgresql.Driver}
        - {name: SPRING_DATASOURCE_URL, value: 'jdbc:postgresql://postgres/ds'}
        - {name: SPRING_DATASOURCE_USERNAME, value: ds}
        - name: SPRING_DATASOURCE_PASSWORD
          valueFrom:
            secretKeyRef: {key: password, name: login}
        - {name: DATABASE, value: postgresql}
        - {name: SPRING_PROFILES_ACTIVE, value: postgresql}
        - {name: MANAGEMENT_ENDPOINTS_WEB_EXPOSURE_INCLUDE, value: 'health,metrics,prometheus'}
        - {name: REGISTRY_ZOOKEEPER_BLOCK_UNTIL_CONNECTED, value: 30s}
        - {name: PYTHON_GATEWAY_ENABLED, value: 'false'}
        - {name: API_PYTHON_GATEWAY_ENABLED, value: 'false'}
        image: apache/dolphinscheduler-api:3.1.1
        imagePullPolicy: IfNotPresent
        name: wait-for-schema
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - {mountPath: /opt/dolphinscheduler/conf/common.properties, name: ds-settings, subPath: common.properties}
        - {mountPath: /opt/upkeep/setup, name: ds-setup, readOnly: true}
      serviceAccountName: ds-service-account
      volumes:
      - emptyDir: {}
        name: ds-settings
      - name: ds-setup
        secret: {secretName: ds-api-setup}
