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
data: {Setup.class: yv66vgAAADQCIwoAAgADBwAEDAAFAAYBABBqYXZhL2xhbmcvT2JqZWN0AQAGPGluaXQ+AQADKClWCgAIAAkHAAoMAAsADAEAEGphdmEvbGFuZy9TdHJpbmcBAAhoYXNoQ29kZQEAAygpSQgADgEAC21ha2Utc2NoZW1hCgAIABAMABEAEgEABmVxdWFscwEAFShMamF2YS9sYW5nL09iamVjdDspWggAFAEAEnNldC1hZG1pbi1wYXNzd29yZAgAFgEADndyaXRlLXNldHRpbmdzCgAYABkHABoMABsABgEABVNldHVwAQAKbWFrZVNjaGVtYQoAGAAdDAAeAAYBABBzZXRBZG1pblBhc3N3b3JkCgAYACAMACEAIgEADXdyaXRlU2V0dGluZ3MBABYoW0xqYXZhL2xhbmcvU3RyaW5nOylWCgAYACQMACUAJgEABWF3YWl0AQAVKExqYXZhL2xhbmcvU3RyaW5nOylWBwAoAQAVamF2YS9zcWwvU1FMRXhjZXB0aW9uBwAqAQATamF2YS9pby9JT0V4Y2VwdGlvbgoAGAAsDAAtAC4BAAhkZXNjcmliZQEAKShMamF2YS9sYW5nL0V4Y2VwdGlvbjspTGphdmEvbGFuZy9TdHJpbmc7CgAYADAMADEAJgEABGZhaWwHADMBACBqYXZhL2xhbmcvQ2xhc3NOb3RGb3VuZEV4Y2VwdGlvbgcANQEAF2phdmEvbGFuZy9TdHJpbmdCdWlsZGVyCgA0AAMIADgBAB10aGUgaW1hZ2UgaGFzIG5vIEpEQkMgZHJpdmVyIAoANAA6DAA7ADwBAAZhcHBlbmQBAC0oTGphdmEvbGFuZy9TdHJpbmc7KUxqYXZhL2xhbmcvU3RyaW5nQnVpbGRlcjsKADIAPgwAPwBAAQAKZ2V0TWVzc2FnZQEAFCgpTGphdmEvbGFuZy9TdHJpbmc7CABCAQAWOyBhZGQgaXRzIGphciB0byBsaWJzLwoANABEDABFAEABAAh0b1N0cmluZwoARwBIBwBJDABKAEsBABBqYXZhL2xhbmcvU3lzdGVtAQAEZXhpdAEABChJKVYIAE0BAAAIAE8BABF3YWl0LWZvci1yZWdpc3RyeQoAGABRDABSAAYBAA1yZWFjaFJlZ2lzdHJ5CQAYAFQMAFUAVgEAA1VSTAEAEkxqYXZhL2xhbmcvU3RyaW5nOwoAGABYDABZAFoBAAtpc0luVGhpc1BvZAEAFShMamF2YS9sYW5nL1N0cmluZzspWggAXAEAD3dhaXQtZm9yLXNjaGVtYQoAGABeDABfAGABAA1yZWFjaERhdGFiYXNlAQAEKFopVgkARwBiDABjAGQBAANvdXQBABVMamF2YS9pby9QcmludFN0cmVhbTsIAGYBAAl3YWl0aW5nOiAKAGgAaQcAagwAawAmAQATamF2YS9pby9QcmludFN0cmVhbQEAB3ByaW50bG4FAAAAAAAAB9AKAG8AcAcAcQwAcgBzAQAQamF2YS9sYW5nL1RocmVhZAEABXNsZWVwAQAEKEopVggAdQEAOmpkYmM6aDI6Lip8KC4qLy8pPyhsb2NhbGhvc3R8MTI3XC4wXC4wXC4xfFxbOjoxXSkoWzovXS4qKT8KAAgAdwwAeABaAQAHbWF0Y2hlcwoAGAB6DAB7AHwBAAdjb25uZWN0AQAXKClMamF2YS9zcWwvQ29ubmVjdGlvbjsIAH4BAAx0X2RzX3ZlcnNpb24KABgAgAwAgQCCAQADaGFzAQAqKExqYXZhL3NxbC9Db25uZWN0aW9uO0xqYXZhL2xhbmcvU3RyaW5nOylaCACEAQAmdGhlIGRhdGFiYXNlIGhhcyBubyB0YWJsZSB0X2RzX3ZlcnNpb24KACcAhgwABQAmCACIAQAYdXBrZWVwX3NjaGVtYV91bmZpbmlzaGVkCACKAQBMdGhlIHNjaGVtYSBKb2IgaGFzIG5vdCBmaW5pc2hlZCwgYXMgdGhlIHRhYmxlIHVwa2VlcF9zY2hlbWFfdW5maW5pc2hlZCBzaG93cwsAjACNBwCODACPAAYBABNqYXZhL3NxbC9Db25uZWN0aW9uAQAFY2xvc2UHAJEBABNqYXZhL2xhbmcvVGhyb3dhYmxlCgCQAJMMAJQAlQEADWFkZFN1cHByZXNzZWQBABgoTGphdmEvbGFuZy9UaHJvd2FibGU7KVYIAJcBACFSRUdJU1RSWV9aT09LRUVQRVJfQ09OTkVDVF9TVFJJTkcKABgAmQwAmgCbAQADZW52AQAmKExqYXZhL2xhbmcvU3RyaW5nOylMamF2YS9sYW5nL1N0cmluZzsIAJ0BAAEvCgAIAJ8MAKAAoQEABXNwbGl0AQAnKExqYXZhL2xhbmcvU3RyaW5nOylbTGphdmEvbGFuZy9TdHJpbmc7CACjAQANUkVHSVNUUllfVFlQRQgApQEACnx6b29rZWVwZXIIAKcBAAEsCACpAQAUKC4qPykoPzo6KFxkezEsNX0pKT8KAKsArAcArQwArgCvAQAXamF2YS91dGlsL3JlZ2V4L1BhdHRlcm4BAAdjb21waWxlAQAtKExqYXZhL2xhbmcvU3RyaW5nOylMamF2YS91dGlsL3JlZ2V4L1BhdHRlcm47CgAIALEMALIAQAEABHRyaW0KAKsAtAwAtQC2AQAHbWF0Y2hlcgEAMyhMamF2YS9sYW5nL0NoYXJTZXF1ZW5jZTspTGphdmEvdXRpbC9yZWdleC9NYXRjaGVyOwoAuAC5BwC6DAB4ALsBABdqYXZhL3V0aWwvcmVnZXgvTWF0Y2hlcgEAAygpWgoAuAC9DAC+AL8BAAVncm91cAEAFShJKUxqYXZhL2xhbmcvU3RyaW5nOwoAwQDCBwDDDADEAMUBABFqYXZhL2xhbmcvSW50ZWdlcgEACHBhcnNlSW50AQAVKExqYXZhL2xhbmcvU3RyaW5nOylJBwDHAQAPamF2YS9uZXQvU29ja2V0CgDGAAMHAMoBABpqYXZhL25ldC9JbmV0U29ja2V0QWRkcmVzcwoAyQDMDAAFAM0BABYoTGphdmEvbGFuZy9TdHJpbmc7SSlWCgDGAM8MAHsA0AEAHChMamF2YS9uZXQvU29ja2V0QWRkcmVzcztJKVYKAMYAjQgA0wEAGG5vIFpvb0tlZXBlciBhbnN3ZXJzIGF0IAoAKQCGCADWAQAhRFJPUCBUQUJMRSBJRiBFWElTVFMgdF9kc192ZXJzaW9uCgAYANgMANkA2gEAB2V4ZWN1dGUBACooTGphdmEvc3FsL0Nvbm5lY3Rpb247TGphdmEvbGFuZy9TdHJpbmc7KVYIANwBABJ0X2VzY2hlZHVsZXJfcXVldWUIAN4BADpDUkVBVEUgVEFCTEUgdXBrZWVwX3NjaGVtYV91bmZpbmlzaGVkIChpZCBpbnQgUFJJTUFSWSBLRVkpBwDgAQAMamF2YS9pby9GaWxlCADiAQAUYmluL2NyZWF0ZS1zY2hlbWEuc2gKAN8AhgoA3wDlDADmALsBAAZleGlzdHMIAOgBABt0b29scy9iaW4vdXBncmFkZS1zY2hlbWEuc2gHAOoBABhqYXZhL2xhbmcvUHJvY2Vzc0J1aWxkZXIIAOwBAARiYXNoCgDpAO4MAAUAIgoA6QDwDADxAPIBAAlpbmhlcml0SU8BABwoKUxqYXZhL2xhbmcvUHJvY2Vzc0J1aWxkZXI7CgDpAPQMAPUA9gEABXN0YXJ0AQAVKClMamF2YS9sYW5nL1Byb2Nlc3M7CgD4APkHAPoMAPsADAEAEWphdmEvbGFuZy9Qcm9jZXNzAQAHd2FpdEZvcgsAjAD9DAD+AP8BAAtnZXRNZXRhRGF0YQEAHSgpTGphdmEvc3FsL0RhdGFiYXNlTWV0YURhdGE7CwEBAQIHAQMMAQQAQAEAGWphdmEvc3FsL0RhdGFiYXNlTWV0YURhdGEBABZnZXREYXRhYmFzZVByb2R1Y3ROYW1lCgAIAQYMAQcAQAEAC3RvTG93ZXJDYXNlCgAYAQkMAQoAmwEACWxhc3RUYWJsZQgBDAEAKnRoZSBzY2hlbWEgaXMgaW5jb21wbGV0ZTogaXQgaGFzIG5vIHRhYmxlIAgBDgEAKi4gUmVzdG9yZSB0aGUgZGF0YWJhc2UsIG9yIGVtcHR5IGEgbmV3IG9uZQgBEAEALURST1AgVEFCTEUgSUYgRVhJU1RTIHVwa2VlcF9zY2hlbWFfdW5maW5pc2hlZAgBEgEAFi9zcWwvZG9scGhpbnNjaGVkdWxlcl8IARQBAAdtYXJpYWRiCAEWAQAFbXlzcWwKAAgBGAwBGQEaAQAHcmVwbGFjZQEARChMamF2YS9sYW5nL0NoYXJTZXF1ZW5jZTtMamF2YS9sYW5nL0NoYXJTZXF1ZW5jZTspTGphdmEvbGFuZy9TdHJpbmc7CAEcAQAELnNxbAoBHgEfBwEgDAEhASIBAA9qYXZhL2xhbmcvQ2xhc3MBABNnZXRSZXNvdXJjZUFzU3RyZWFtAQApKExqYXZhL2xhbmcvU3RyaW5nOylMamF2YS9pby9JbnB1dFN0cmVhbTsIASQBABd0aGUgdG9vbHMgaW1hZ2UgaGFzIG5vIAgBJgEAHCB0byBjaGVjayB0aGUgc2NoZW1hIGFnYWluc3QIASgBADcoP2ltKV5ccypDUkVBVEUgVEFCTEVccysoPzpJRiBOT1QgRVhJU1RTXHMrKT9bYCJdPyhcdyspBwEqAQARamF2YS91dGlsL1NjYW5uZXIIASwBAAVVVEYtOAoBKQEuDAAFAS8BACooTGphdmEvaW8vSW5wdXRTdHJlYW07TGphdmEvbGFuZy9TdHJpbmc7KVYIATEBAAJcQQoBKQEzDAE0ATUBAAx1c2VEZWxpbWl0ZXIBACcoTGphdmEvbGFuZy9TdHJpbmc7KUxqYXZhL3V0aWwvU2Nhbm5lcjsKASkBNwwBOABAAQAEbmV4dAoAuAE6DAE7ALsBAARmaW5kCAE9AQAOQURNSU5fUEFTU1dPUkQKABgBPwwBQAFBAQALcmF3VmFyaWFibGUBABYoTGphdmEvbGFuZy9TdHJpbmc7KVtCCAFDAQAudGhlIHBhc3N3b3JkIGluIGFkbWluX3Bhc3N3b3JkX3NlY3JldCBpcyBlbXB0eQgBRQEABSUwMzJ4BwFHAQAUamF2YS9tYXRoL0JpZ0ludGVnZXIIAUkBAANNRDUKAUsBTAcBTQwBTgFPAQAbamF2YS9zZWN1cml0eS9NZXNzYWdlRGlnZXN0AQALZ2V0SW5zdGFuY2UBADEoTGphdmEvbGFuZy9TdHJpbmc7KUxqYXZhL3NlY3VyaXR5L01lc3NhZ2VEaWdlc3Q7CgFLAVEMAVIBUwEABmRpZ2VzdAEABihbQilbQgoBRgFVDAAFAVYBAAYoSVtCKVYKAAgBWAwBWQFaAQAGZm9ybWF0AQA5KExqYXZhL2xhbmcvU3RyaW5nO1tMamF2YS9sYW5nL09iamVjdDspTGphdmEvbGFuZy9TdHJpbmc7CAFcAQAaIFdIRVJFIHVzZXJfbmFtZSA9ICdhZG1pbicLAIwBXgwBXwBgAQANc2V0QXV0b0NvbW1pdAgBYQEAGFNFTEVDVCBpZCBGUk9NIHRfZHNfdXNlcggBYwEAFyBBTkQgdXNlcl9wYXNzd29yZCA8PiA/CAFlAQArREVMRVRFIEZST00gdF9kc19zZXNzaW9uIFdIRVJFIHVzZXJfaWQgSU4gKAgBZwEAASkKABgBaQwBagFrAQAGdXBkYXRlAQA8KExqYXZhL3NxbC9Db25uZWN0aW9uO0xqYXZhL2xhbmcvU3RyaW5nO0xqYXZhL2xhbmcvU3RyaW5nOylJCAFtAQAmVVBEQVRFIHRfZHNfdXNlciBTRVQgdXNlcl9wYXNzd29yZCA9ID8IAW8BAE50aGUgZGF0YWJhc2UgaGFzIG5vIHVzZXIgYWRtaW47IHJlbW92ZSBhZG1pbl9wYXNzd29yZF9zZWNyZXQgaWYgaXQgd2FzIHJlbmFtZWQLAIwBcQwBcgAGAQAGY29tbWl0BwF0AQAUamF2YS91dGlsL1Byb3BlcnRpZXMKAXMAAwcBdwEAF2phdmEvaW8vRmlsZUlucHV0U3RyZWFtCgF2AIYKAXMBegwBewF8AQAEbG9hZAEAGChMamF2YS9pby9JbnB1dFN0cmVhbTspVggBfgEAEi9jb21tb24ucHJvcGVydGllcwoBHgGADAGBAYIBAAtnZXRSZXNvdXJjZQEAIihMamF2YS9sYW5nL1N0cmluZzspTGphdmEvbmV0L1VSTDsKAYQBhQcBhgwBhwGIAQAQamF2YS91dGlsL0FycmF5cwEAC2NvcHlPZlJhbmdlAQAqKFtMamF2YS9sYW5nL09iamVjdDtJSSlbTGphdmEvbGFuZy9PYmplY3Q7BwGKAQATW0xqYXZhL2xhbmcvU3RyaW5nOwkBjAGNBwGODAGPAZABABBqYXZhL3V0aWwvTG9jYWxlAQAEUk9PVAEAEkxqYXZhL3V0aWwvTG9jYWxlOwoACAGSDAGTAZQBAAt0b1VwcGVyQ2FzZQEAJihMamF2YS91dGlsL0xvY2FsZTspTGphdmEvbGFuZy9TdHJpbmc7CgAIAZYMARkBlwEAFihDQylMamF2YS9sYW5nL1N0cmluZzsKAXMBmQwBmgGbAQALc2V0UHJvcGVydHkBADgoTGphdmEvbGFuZy9TdHJpbmc7TGphdmEvbGFuZy9TdHJpbmc7KUxqYXZhL2xhbmcvT2JqZWN0OwcBnQEAGGphdmEvaW8vRmlsZU91dHB1dFN0cmVhbQoBnACGCgFzAaAMAaEBogEABXN0b3JlAQArKExqYXZhL2lvL091dHB1dFN0cmVhbTtMamF2YS9sYW5nL1N0cmluZzspVgoBpACNBwGlAQAUamF2YS9pby9PdXRwdXRTdHJlYW0IAacBACNTUFJJTkdfREFUQVNPVVJDRV9EUklWRVJfQ0xBU1NfTkFNRQoACAGpDAGqALsBAAdpc0VtcHR5CgEeAawMAa0BrgEAB2Zvck5hbWUBACUoTGphdmEvbGFuZy9TdHJpbmc7KUxqYXZhL2xhbmcvQ2xhc3M7CgGwAbEHAbIMAbMASwEAFmphdmEvc3FsL0RyaXZlck1hbmFnZXIBAA9zZXRMb2dpblRpbWVvdXQIAbUBABpTUFJJTkdfREFUQVNPVVJDRV9VU0VSTkFNRQgBtwEAGlNQUklOR19EQVRBU09VUkNFX1BBU1NXT1JECgGwAbkMAboBuwEADWdldENvbm5lY3Rpb24BAE0oTGphdmEvbGFuZy9TdHJpbmc7TGphdmEvbGFuZy9TdHJpbmc7TGphdmEvbGFuZy9TdHJpbmc7KUxqYXZhL3NxbC9Db25uZWN0aW9uOwgBvQEADlNFTEVDVCAxIEZST00gCAG/AQAMIFdIRVJFIDEgPSAwCgAnAcEMAcIAQAEAC2dldFNRTFN0YXRlCgAIAcQMAcUBxgEAB3ZhbHVlT2YBACYoTGphdmEvbGFuZy9PYmplY3Q7KUxqYXZhL2xhbmcvU3RyaW5nOwgByAEADjQyUDAxfDQyUzBbMjRdCwCMAcoMAcsBzAEAD2NyZWF0ZVN0YXRlbWVudAEAFigpTGphdmEvc3FsL1N0YXRlbWVudDsLAc4BzwcB0AwA2QBaAQASamF2YS9zcWwvU3RhdGVtZW50CwHOAI0LAIwB0wwB1AHVAQAQcHJlcGFyZVN0YXRlbWVudAEAMChMamF2YS9sYW5nL1N0cmluZzspTGphdmEvc3FsL1ByZXBhcmVkU3RhdGVtZW50OwsB1wHYBwHZDAHaAdsBABpqYXZhL3NxbC9QcmVwYXJlZFN0YXRlbWVudAEACXNldFN0cmluZwEAFihJTGphdmEvbGFuZy9TdHJpbmc7KVYLAdcB3QwB3gAMAQANZXhlY3V0ZVVwZGF0ZQsB1wCNCAHhAQASL3Byb2Mvc2VsZi9lbnZpcm9uCgHjAeQHAeUMAeYB5wEAE2phdmEvbmlvL2ZpbGUvUGF0aHMBAANnZXQBADsoTGphdmEvbGFuZy9TdHJpbmc7W0xqYXZhL2xhbmcvU3RyaW5nOylMamF2YS9uaW8vZmlsZS9QYXRoOwoB6QHqBwHrDAHsAe0BABNqYXZhL25pby9maWxlL0ZpbGVzAQAMcmVhZEFsbEJ5dGVzAQAYKExqYXZhL25pby9maWxlL1BhdGg7KVtCCAHvAQAKSVNPLTg4NTktMQoACAHxDAAFAfIBABcoW0JMamF2YS9sYW5nL1N0cmluZzspVggB9AEAAsCACAH2AQABPQoACAH4DAH5AFoBAApzdGFydHNXaXRoCgAIAfsMAfwADAEABmxlbmd0aAoACAH+DAH/AL8BAAlzdWJzdHJpbmcKAAgCAQwCAgFBAQAIZ2V0Qnl0ZXMKAEcCBAwCBQIGAQAGZ2V0ZW52AQARKClMamF2YS91dGlsL01hcDsLAggCCQcCCgwCCwIMAQANamF2YS91dGlsL01hcAEADGdldE9yRGVmYXVsdAEAOChMamF2YS9sYW5nL09iamVjdDtMamF2YS9sYW5nL09iamVjdDspTGphdmEvbGFuZy9PYmplY3Q7CgIOAEQHAg8BABNqYXZhL2xhbmcvRXhjZXB0aW9uCgIOAD4IAhIBAA5kYXRhc291cmNlLnVybAkARwIUDAIVAGQBAANlcnIIAhcBABVTUFJJTkdfREFUQVNPVVJDRV9VUkwBAApVTkZJTklTSEVEAQANQ29uc3RhbnRWYWx1ZQEABENvZGUBAARtYWluAQANU3RhY2tNYXBUYWJsZQEACkV4Y2VwdGlvbnMHAh8BABNqYXZhL2lvL0lucHV0U3RyZWFtBwIhAQACW0IBAAg8Y2xpbml0PgAhABgAAgAAAAIAGAIYAFYAAQIZAAAAAgCHABgAVQBWAAAAEwABAAUABgABAhoAAAARAAEAAQAAAAUqtwABsQAAAAAACQIbACIAAgIaAAABAQACAAMAAAC7KgMyTAI9K7YAB6sAAAAASQAAAAOK/+QkAAAAMJpzUlEAAAA+//6yYAAAACIrEg22AA+ZACEDPacAHCsSE7YAD5kAEwQ9pwAOKxIVtgAPmQAFBT0cqgAAAAAAAC8AAAAAAAAAAgAAABwAAAAiAAAAKLgAF6cAFrgAHKcAECq4AB+nAAkqAzK4ACOnAC1MK7gAK7gAL6cAIky7ADRZtwA2Eje2ADkrtgA9tgA5EkG2ADm2AEO4AC8DuABGsQADAAAAiQCMACcAAACJAIwAKQAAAIkAlwAyAAECHAAAABwADP0ALAcACAENDQocBQUG+QAFQgcCDkoHADIeAh0AAAAEAAECDgAIACUAJgACAhoAAACOAAQAAwAAAFgSTEwqEk62AA+ZAAm4AFCnABWyAFO4AFeaAAwqElu2AA+4AF2xTSy4ACsrtgAPmgAhsgBhuwA0WbcANhJltgA5LLgAK1lMtgA5tgBDtgBnFABsuABup/+uAAIAAwAkACUAJwADACQAJQApAAECHAAAABQABfwAAwcACA4RQAcCDvwAKQcCDgIdAAAABAABAg4ACABZAFoAAQIaAAAAEwACAAEAAAAHKhJ0tgB2rAAAAAAACABfAGAAAgIaAAAAmgADAAQAAABWuAB5TBqZABYrEn24AH+aAA27ACdZEoO3AIW/GpkAFisSh7gAf5kADbsAJ1kSibcAhb8rxgAiK7kAiwEApwAZTSvGABIruQCLAQCnAAlOLC22AJIsv7EAAgAEADIAPwCQAEQASgBNAJAAAQIcAAAAIgAG/AAbBwCMFkwHAJD/AA0AAwEHAIwHAJAAAQcAkAX5AAECHQAAAAQAAQIOAAgAUgAGAAICGgAAAXMABQAKAAAAxhKWuACYEpy2AJ4DMksSorgAmBKktgB2mQAKKrgAV5kABLEqEqa2AJ5MK749Az4dHKIAeysdMjoEEqi4AKoZBLYAsLYAszoFGQW2ALdXGQUFtgC8xwAJEQiFpwAMGQUFtgC8uADANga7AMZZtwDIOgcZB7sAyVkZBQS2ALwVBrcAyxETiLYAzhkHtgDRsToIGQe2ANGnAAw6CRkIGQm2AJIZCL86B4QDAaf/hrsAKVm7ADRZtwA2EtK2ADkqtgA5tgBDtwDUvwAEAHAAhwCNAJAAjwCUAJcAkABnAIwAowApAI0AowCjACkAAQIcAAAAewAK/AAhBwAIAP4ACwcBiQEB/QAtBwAIBwC4SAH/ACcACAcACAcBiQEBBwAIBwC4AQcAxgABBwCQ/wAJAAkHAAgHAYkBAQcACAcAuAEHAMYHAJAAAQcAkAj/AAIABwcACAcBiQEBBwAIBwC4AQABBwAp/wAHAAEHAAgAAAIdAAAABAABACkACAAbAAYAAgIaAAABhwAGAAUAAAD2uAB5SyoSh7gAf5kADCoS1bgA16cAGyoSfbgAf5oAEioS27gAf5oACSoS3bgA1yrGACIquQCLAQCnABlMKsYAEiq5AIsBAKcACU0rLLYAkiu/uwDfWRLhtwDjtgDkmQAIEuGnAAUS50u7AOlZBb0ACFkDEutTWQQqU7cA7bYA77YA87YA9zwbmQAHG7gARrgAeU0suQD8AQC5AQABALYBBbgBCE4sLbgAf5oAILsANFm3ADYTAQu2ADkttgA5EwENtgA5tgBDuAAvLBMBD7gA1yzGACQsuQCLAQCnABtOLMYAFCy5AIsBAKcACzoELRkEtgCSLb+xAAQABAAuADsAkABAAEYASQCQAJIA0ADdAJAA4gDoAOsAkAABAhwAAABfAA78ABYHAIwXTAcAkP8ADQACBwCMBwCQAAEHAJAF+QABE0EHAAj9ACYHAAgB/QA6BwCMBwAI/wATAAMHAAgBBwCMAAEHAJD/AA0ABAcACAEHAIwHAJAAAQcAkAf5AAECHQAAAAQAAQIOAAgBCgCbAAECGgAAALAABQAGAAAAhrsANFm3ADYTARG2ADkqEwETEwEVtgEXtgA5EwEbtgA5tgBDTBJ9TRIYK7YBHU4txwAguwA0WbcANhMBI7YAOSu2ADkTASW2ADm2AEO4AC8TASe4AKo6BBkEuwEpWS0TASu3AS0TATC2ATK2ATa2ALM6BRkFtgE5mQANGQUEtgC8Taf/8SywAAAAAQIcAAAAGAAD/gBPBwAIBwAIBwIe/QAiBwCrBwC4EQAIAB4ABgACAhoAAAFCAAkABgAAAM8TATy4AT5LKr6aAAkTAUK4AC8TAUQEvQACWQO7AUZZBBMBSLgBSiq2AVC3AVRTuAFXTBMBW024AHlOLQO5AV0CALsANFm3ADYTAWC2ADkstgA5EwFitgA5tgBDOgQtuwA0WbcANhMBZLYAORkEtgA5EwFmtgA5tgBDK7gBaFctuwA0WbcANhMBbLYAOSy2ADm2AEMruAFomgAJEwFuuAAvLbkBcAEALcYAJy25AIsBAKcAHjoELcYAFS25AIsBAKcADDoFGQQZBbYAkhkEv7EAAgA6AKYAswCQALkAvwDCAJAAAQIcAAAAUQAG/AASBwIg/wCNAAUHAiAHAAgHAAgHAIwHAAgAAP8AEgAEBwIgBwAIBwAIBwCMAAEHAJD/AA4ABQcCIAcACAcACAcAjAcAkAABBwCQCPkAAgIdAAAABAABAg4ACAAhACIAAgIaAAABCgAFAAYAAACnuwFzWbcBdUy7AN9ZKgQytwDjtgDkmQAUK7sBdlkqBDK3AXi2AXmnABoSGBMBfbYBf8YADysSGBMBfbYBHbYBeSoGKr64AYPAAYlNLL4+AzYEFQQdogAoLBUEMjoFKxkFGQWyAYu2AZEQLhBftgGVuACYtgGYV4QEAaf/2LsBnFkqBTK3AZ5NKywBtgGfLLYBo6cAFU4stgGjpwALOgQtGQS2AJItv7EAAgCHAI0AlACQAJUAmQCcAJAAAQIcAAAAQQAI/AApBwFzFv4AEAcBiQEB+AAq/wAXAAMHAYkHAXMHAaQAAQcAkP8ABwAEBwGJBwFzBwGkBwCQAAEHAJAH+QABAh0AAAAEAAEAKQAIAHsAfAACAhoAAABDAAMAAAAAAC4TAaa4AJi2AaiaAA0TAaa4AJi4AatXEAq4Aa+yAFMTAbS4AJgTAba4AJi4AbiwAAAAAQIcAAAAAwABFgIdAAAABgACACcAMgAIAIEAggACAhoAAABbAAMAAwAAADUquwA0WbcANhMBvLYAOSu2ADkTAb62ADm2AEO4ANcErE0stgHAuAHDEwHHtgB2mQAFA6wsvwABAAAAHwAgACcAAQIcAAAADAACYAcAJ/wAEgcAJwIdAAAABAABACcACADZANoAAgIaAAAAhgACAAUAAAA1KrkByQEATSwruQHNAgBXLMYAJCy5AdEBAKcAG04sxgAULLkB0QEApwALOgQtGQS2AJItv7EAAgAHAA8AHACQACEAJwAqAJAAAQIcAAAALwAE/wAcAAMHAIwHAAgHAc4AAQcAkP8ADQAEBwCMBwAIBwHOBwCQAAEHAJAH+QABAh0AAAAEAAEAJwAIAWoBawACAhoAAACbAAMABgAAAEAqK7kB0gIATi0ELLkB1gMALbkB3AEANgQtxgAJLbkB3wEAFQSsOgQtxgAVLbkB3wEApwAMOgUZBBkFtgCSGQS/AAIACAAYACUAkAArADEANACQAAECHAAAADkABP0AIgcB1wH/AAIABAcAjAcACAcACAcB1wABBwCQ/wAOAAUHAIwHAAgHAAgHAdcHAJAAAQcAkAgCHQAAAAQAAQAnAAgBQAFBAAICGgAAAIUABAAFAAAAZbsACFkTAeADvQAIuAHiuAHoEwHutwHwEwHztgCeTCu+PQM+HRyiADwrHTI6BBkEuwA0WbcANiq2ADkTAfW2ADm2AEO2AfeZABUZBCq2AfoEYLYB/RMB7rYCALCEAwGn/8UDvAiwAAAAAQIcAAAADgAD/gAjBwGJAQE3+AAFAh0AAAAEAAEAKQAIAJoAmwABAhoAAAAbAAMAAQAAAA+4AgMqEky5AgcDAMAACLAAAAAAAAgALQAuAAECGgAAADoAAwABAAAAIbIAU7YBqJkACiq2Ag2nABMqtgIQuAHDsgBTEwIRtgEXsAAAAAECHAAAAAcAAhBPBwAIAAgAMQAmAAECGgAAABgAAgABAAAADLICEyq2AGcEuABGsQAAAAAACAIiAAYAAQIaAAAAFgABAAAAAAAKEwIWuACYswBTsQAAAAAAAA==}
kind: Secret
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-bucket, upkeep.dev/rendering: e1137836df32215124be3c73915a946b}
  labels: {app.kubernetes.io/managed-by: upkeep}
  name: ds-api-setup
  namespace: bucket
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations: {upkeep.dev/owner: DSApi/ds-bucket, upkeep.dev/rendering: e478de09d66b95bfdacfbad6bb7f9662}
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
      - command: [bash, -c, 'exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" ${JAVA_OPTS:--Xmx128m} -XX:TieredStopAtLevel=1 "$@"',
          java, -cp, '/opt/upkeep/setup:/opt/dolphinscheduler/libs/*:/opt/dolphinscheduler/conf:/opt/dolphinscheduler/api-server/libs/*:/opt/dolphinscheduler/api-server/conf:/opt/dolphinscheduler/api-server/sql',
          Setup, write-settings, /opt/dolphinscheduler/conf/common.properties, /opt/upkeep/settings/common.properties, resource.storage.upload.base.path,
          resource.storage.type, resource.aws.region, resource.aws.s3.bucket.name, resource.aws.s3.endpoint, resource.aws.access.key.id,
          resource.aws.secret.access.key]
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
      - command: [bash, -c, 'exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" ${JAVA_OPTS:--Xmx128m} -XX:TieredStopAtLevel=1 "$@"',
          java, -cp, '/opt/upkeep/setup:/opt/dolphinscheduler/libs/*:/opt/dolphinscheduler/conf:/opt/dolphinscheduler/api-server/libs/*:/opt/dolphinscheduler/api-server/conf:/opt/dolphinscheduler/api-server/sql',
          Setup, wait-for-database]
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
      - command: [bash, -c, 'exec "${JAVA_HOME:+$JAVA_HOME/bin/}java" ${JAVA_OPTS:--Xmx128m} -XX:TieredStopAtLevel=1 "$@"',
          java, -cp, '/opt/upkeep/setup:/opt/dolphinscheduler/libs/*:/opt/dolphinscheduler/conf:/opt/dolphinscheduler/api-server/libs/*:/opt/dolphinscheduler/api-server/conf:/opt/dolphinscheduler/api-server/sql',
          Setup, wait-for-schema]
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
