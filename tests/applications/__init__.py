"""Holds the darktable and hashcat profiles against the installed programs. Run `make applications`.

The programs are asked about real runtimes, and about test devices that each lack one requirement. A release
other than the profile's may differ only in the cases that are listed for it.
"""
